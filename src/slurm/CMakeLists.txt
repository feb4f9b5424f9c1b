fleetlens_library(slurm PUBLIC fleetlens_model PRIVATE simdjson::simdjson)
