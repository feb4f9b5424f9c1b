fleetlens_library(backup PUBLIC fleetlens_aws fleetlens_store PRIVATE ZLIB::ZLIB COLD .)
