fleetlens_library(kube PUBLIC fleetlens_model fleetlens_net PRIVATE protozero simdjson::simdjson)
