# Parsing these takes about a quarter of a typical file's build. Files still include what they use, which
# clang-tidy checks by running without them.
set(FLEETLENS_COMMON_HEADERS
  <algorithm> <array> <charconv> <chrono> <cmath> <condition_variable> <cstdint> <deque> <expected> <functional>
  <limits> <map> <memory> <mutex> <optional> <set> <span> <stop_token> <string> <string_view> <thread> <tuple>
  <unordered_map> <unordered_set> <utility> <variant> <vector> <fmt/core.h>)

# fleetlens_library(NAME [PUBLIC target...] [PRIVATE target...] [COLD folder...] [ALONE file...])
#
# Makes the current folder the library fleetlens_NAME, and its *_test.cc files the program NAME_test.
# The COLD folders spend their time waiting for others, so they are built with less optimisation, and sooner.
# The ALONE files are never joined with others: they have settings, or a library's macros, of their own.
function(fleetlens_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE;COLD;ALONE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cc)
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cc$")
  set(cold "")
  foreach(folder ${arg_COLD})
    get_filename_component(folder ${folder} ABSOLUTE)
    file(GLOB_RECURSE found ${folder}/*.cc)
    list(APPEND cold ${found})
  endforeach()
  list(FILTER cold EXCLUDE REGEX "(_test|/main)\\.cc$")
  set_property(SOURCE ${cold} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
  list(TRANSFORM arg_ALONE PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(REMOVE_ITEM sources ${cold} ${arg_ALONE} "")
  list(REMOVE_ITEM cold ${arg_ALONE} "")
  fleetlens_join_sources(sources unit)
  fleetlens_join_sources(cold cold_unit)
  fleetlens_join_sources(tests test_unit)
  set_property(SOURCE ${cold} PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

  add_library(fleetlens_${name} STATIC ${arg_ALONE} ${sources} ${cold})
  target_include_directories(fleetlens_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fleetlens_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(name STREQUAL "base")
    target_precompile_headers(fleetlens_base PRIVATE ${FLEETLENS_COMMON_HEADERS})
  else()
    target_precompile_headers(fleetlens_${name} REUSE_FROM fleetlens_base)
  endif()

  if(FLEETLENS_TESTS AND tests)
    add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
    target_link_libraries(${name}_test PRIVATE fleetlens_${name} ${arg_PRIVATE} test_support)
    target_precompile_headers(${name}_test REUSE_FROM test_support)
    add_dependencies(tests ${name}_test)
    gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST)
  endif()
endfunction()
