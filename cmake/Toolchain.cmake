# Language level, warnings, and the optional tools that make builds faster.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# One setting for libraries and programs alike, so that they can share a precompiled header.
add_compile_options(-fPIC)

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
option(FLEETLENS_WERROR "Treat the compiler's warnings as errors" ON)
if(FLEETLENS_WERROR)
  add_compile_options(-Werror)
endif()
# GCC 12 reports overlaps and overflows that are not there inside std::string (GCC bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-stringop-overflow -Wno-array-bounds)
endif()
# Clang 19 blames us for what GCC 12's std::stable_sort calls.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
add_compile_options(-fstack-protector-strong -ffunction-sections -fdata-sections -fno-plt -fno-semantic-interposition)
add_link_options(LINKER:--as-needed LINKER:--gc-sections LINKER:-z,now LINKER:-z,relro)

if(FLEETLENS_SANITIZE)
  add_compile_options(-fsanitize=${FLEETLENS_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FLEETLENS_SANITIZE})
endif()
if(FLEETLENS_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Without this, ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
