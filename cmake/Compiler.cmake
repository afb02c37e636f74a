set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# jaxlib brings its own MLIR into the same process, so none of ours may be visible.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Code over MLIR gains little above -O1 and compiles much slower. Kernels raise their own level.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
add_compile_options(-Wall -Wno-sign-compare -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections)

if(HLOKIT_SANITIZE)
  # MLIR's classes come from uninstrumented libraries, which the vptr check cannot see into.
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,function
      -fno-sanitize-recover=all)
  # Assertions are on, also those in MLIR's headers. Without optimization it compiles twice as fast.
  set(CMAKE_CXX_FLAGS_RELEASE "-O0")
  add_compile_options(${sanitizers} -gline-tables-only -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld HLOKIT_HAVE_LLD)
if(HLOKIT_HAVE_LLD)
  add_link_options(-fuse-ld=lld)
endif()

find_program(HLOKIT_CCACHE ccache)
if(HLOKIT_CCACHE AND CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # These settings let ccache reuse objects that were built with a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${HLOKIT_CCACHE})
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()
