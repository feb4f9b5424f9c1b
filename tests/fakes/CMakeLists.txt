# libnvidia-ml.so.1, for tests that put this folder in LD_LIBRARY_PATH.
add_library(fake_nvml MODULE EXCLUDE_FROM_ALL fake_nvml.cc)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1)
target_include_directories(fake_nvml PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fake_nvml PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(tests fake_nvml)

# Stands in for `fleetlens nvml-helper` in unit tests, which do not build the whole program.
add_executable(nvml_helper EXCLUDE_FROM_ALL nvml_helper.cc)
target_link_libraries(nvml_helper PRIVATE fleetlens_collect)
add_dependencies(tests nvml_helper)

# For LD_PRELOAD. They are called before a sanitizer's runtime is ready.
foreach(library kill_at_operation shifted_clock)
  add_library(${library} MODULE EXCLUDE_FROM_ALL ${library}.cc)
  target_compile_options(${library} PRIVATE -fno-sanitize=all)
  target_link_options(${library} PRIVATE -fno-sanitize=all)
  add_dependencies(tests ${library})
endforeach()
target_link_libraries(kill_at_operation PRIVATE SQLite::SQLite3 ${CMAKE_DL_LIBS})
