fleetlens_library(prom PUBLIC fleetlens_model fleetlens_net PRIVATE PkgConfig::re2 protozero Snappy::snappy)
