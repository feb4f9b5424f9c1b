fleetlens_library(cli
  PUBLIC fleetlens_agent fleetlens_demo fleetlens_server fleetlens_setup
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json
  COLD .)

add_executable(fleetlens main.cc)
target_link_libraries(fleetlens PRIVATE fleetlens_cli)
set_target_properties(fleetlens PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
