fleetlens_library(setup
  PUBLIC fleetlens_model fleetlens_prom fleetlens_collect fleetlens_slurm
  PRIVATE fleetlens_analysis nlohmann_json::nlohmann_json
  COLD .)
fleetlens_embed_deploy_files(fleetlens_setup)
