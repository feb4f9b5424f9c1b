fleetlens_library(prom PUBLIC fleetlens_aws PRIVATE PkgConfig::re2 protozero simdjson::simdjson Snappy::snappy)
