fleetlens_library(model PUBLIC fleetlens_base)
