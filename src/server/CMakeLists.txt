fleetlens_library(server
  PUBLIC fleetlens_alert fleetlens_analysis fleetlens_backup fleetlens_cloudwatch fleetlens_history fleetlens_kube fleetlens_prom
         fleetlens_scale fleetlens_slurm
  PRIVATE nlohmann_json::nlohmann_json
  COLD api cloud scaling)
fleetlens_embed_page(fleetlens_server)
