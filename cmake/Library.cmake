# fleetlens_library(NAME [PUBLIC target...] [PRIVATE target...])
#
# Makes the current folder the library fleetlens_NAME, and its *_test.cc files the program NAME_test.
function(fleetlens_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cc)
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cc$")

  add_library(fleetlens_${name} STATIC ${sources})
  target_include_directories(fleetlens_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fleetlens_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})

  if(FLEETLENS_TESTS AND tests)
    add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
    target_link_libraries(${name}_test PRIVATE fleetlens_${name} ${arg_PRIVATE} test_support)
    # Test bodies gain nothing from optimisation, and compile three times as fast without it.
    target_compile_options(${name}_test PRIVATE -O0)
    add_dependencies(tests ${name}_test)
    gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST)
  endif()
endfunction()
