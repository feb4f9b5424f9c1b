fleetlens_library(prom PUBLIC fleetlens_model fleetlens_net PRIVATE protozero Snappy::snappy)
