fleetlens_library(store PUBLIC fleetlens_prom PRIVATE SQLite::SQLite3 PkgConfig::zstd)
