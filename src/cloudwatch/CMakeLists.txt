fleetlens_library(cloudwatch PUBLIC fleetlens_prom COLD .)
