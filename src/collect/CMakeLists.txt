fleetlens_library(collect PUBLIC fleetlens_prom PRIVATE fleetlens_kube fleetlens_slurm simdjson::simdjson PkgConfig::re2)

if(TARGET collect_test)
  add_dependencies(collect_test fake_nvml nvml_helper)
  target_compile_definitions(collect_test PRIVATE FAKE_NVML_FOLDER="$<TARGET_FILE_DIR:fake_nvml>"
                                                  NVML_HELPER="$<TARGET_FILE:nvml_helper>")
endif()
