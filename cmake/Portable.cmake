# The toolchain file of scripts/package: conda-forge's compiler and libraries, in the folder FLEETLENS_TOOLCHAIN.
# Their sysroot has glibc 2.28, and nothing is taken from this machine's /usr.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES FLEETLENS_TOOLCHAIN)
set(triple ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)
set(CMAKE_CXX_COMPILER ${FLEETLENS_TOOLCHAIN}/bin/${triple}-g++)
set(CMAKE_CXX_FLAGS_INIT "-isystem ${FLEETLENS_TOOLCHAIN}/include -D_FORTIFY_SOURCE=2 -fstack-clash-protection")
# Assertions and Boost's errors name their files, which should not say where the build was made.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH checkout)
string(APPEND CMAKE_CXX_FLAGS_INIT " -ffile-prefix-map=${checkout}/=")
# As in GCC 12, this one is wrong about std::optional and about designated initialisers.
string(APPEND CMAKE_CXX_FLAGS_INIT " -Wno-maybe-uninitialized")
# -O1 and -O2 differ in these, which would keep the files that are built with -O1 from the precompiled header.
if(CMAKE_HOST_SYSTEM_PROCESSOR STREQUAL "x86_64")
  string(APPEND CMAKE_CXX_FLAGS_INIT " -fno-unroll-loops -mno-unroll-only-small-loops -mvzeroupper")
endif()
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${FLEETLENS_TOOLCHAIN}/lib -Wl,-rpath-link,${FLEETLENS_TOOLCHAIN}/lib")

set(CMAKE_PREFIX_PATH ${FLEETLENS_TOOLCHAIN})
set(CMAKE_FIND_ROOT_PATH ${FLEETLENS_TOOLCHAIN} ${FLEETLENS_TOOLCHAIN}/${triple}/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} ${FLEETLENS_TOOLCHAIN}/lib/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")

# This machine's mold knows nothing of the sysroot.
set(MOLD OFF CACHE FILEPATH "")
