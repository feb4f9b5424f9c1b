fleetlens_library(kube PUBLIC fleetlens_model fleetlens_net PRIVATE absl::strings protozero simdjson::simdjson)
