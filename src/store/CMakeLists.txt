fleetlens_library(store PUBLIC fleetlens_model PRIVATE SQLite::SQLite3 PkgConfig::zstd)
