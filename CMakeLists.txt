cmake_minimum_required(VERSION 3.25)
project(fleetlens VERSION 0.1.0 LANGUAGES CXX)

option(FLEETLENS_TESTS "Define the 'tests' target; needs GoogleTest and RapidCheck" OFF)
option(FLEETLENS_FUZZ "Instrument for libFuzzer, and define the 'fuzzers' target; needs Clang" OFF)
set(FLEETLENS_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Unity.cmake)
include(cmake/Library.cmake)
include(cmake/Page.cmake)
include(cmake/Deploy.cmake)

if(FLEETLENS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# In the order of docs/architecture.md: a folder uses only those before it.
foreach(folder base model net aws prom slurm kube collect cloudwatch store analysis history backup alert scale agent server
               demo setup cli)
  add_subdirectory(src/${folder})
endforeach()
add_subdirectory(bench)
if(FLEETLENS_TESTS)
  add_subdirectory(tests/fuzz)
endif()

install(TARGETS fleetlens)
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
