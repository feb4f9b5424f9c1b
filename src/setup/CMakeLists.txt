fleetlens_library(setup
  PUBLIC fleetlens_model fleetlens_prom
  PRIVATE nlohmann_json::nlohmann_json
  COLD .)
fleetlens_embed_deploy_files(fleetlens_setup)
