include(GoogleTest)

# Every test program and fake. It is not part of "all", which stays quick to build.
add_custom_target(tests)

add_library(test_support STATIC EXCLUDE_FROM_ALL support/testing.cc)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC FLEETLENS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC fleetlens_base GTest::gmock_main rapidcheck)

# Test bodies gain nothing from optimisation, and compile three times as fast without it.
target_compile_options(test_support PUBLIC -O0 $<$<BOOL:${FLEETLENS_FUZZ}>:-fno-sanitize=fuzzer-no-link>)
target_precompile_headers(test_support PRIVATE ${FLEETLENS_COMMON_HEADERS} <gmock/gmock.h>)

add_subdirectory(fakes)
