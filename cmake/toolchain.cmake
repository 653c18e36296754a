# Compiler settings.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/lib;$ORIGIN/../lib")
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

# A fused multiply-add would make the references' bits depend on the machine.
add_compile_options(-ffp-contract=off -fno-semantic-interposition -fno-plt -fvisibility-inlines-hidden
                    -Wall -Wextra -Wno-missing-field-initializers)
# Each library calls its own copies of templates, and not those of one that is optimised less.
option(OPSWEEP_FUZZ "Let a program replace the functions of the libraries, as the fuzzer does" OFF)
if(NOT OPSWEEP_FUZZ)
  add_link_options(LINKER:-Bsymbolic-functions)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 reports these falsely inside std::string and std::variant.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  add_compile_options(-fpch-preprocess -fvect-cost-model=dynamic)
  # Newer versions turn these on at -O2 alone, and then refuse the precompiled header at -O1.
  include(CheckCXXCompilerFlag)
  foreach(flag vzeroupper unroll-only-small-loops)
    string(MAKE_C_IDENTIFIER "OPSWEEP_HAS_${flag}" has_flag)
    check_cxx_compiler_flag(-m${flag} ${has_flag})
    if(${has_flag})
      add_compile_options(-m${flag})
    endif()
  endforeach()
  # Below a gigabyte, it need not stop to collect its garbage.
  add_compile_options(--param=ggc-min-heapsize=1048576)
endif()

option(OPSWEEP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(OPSWEEP_LIGHT_OPTIMISATION -O1)
if(OPSWEEP_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE -Og)
  set(OPSWEEP_LIGHT_OPTIMISATION -Og)
  # SystemC's coroutines switch stacks, which AddressSanitizer would report as overflows.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1
                      "$<$<CXX_COMPILER_ID:GNU>:--param=asan-stack=0>"
                      "$<$<CXX_COMPILER_ID:Clang>:SHELL:-mllvm -asan-stack=0>")
  add_link_options(-fsanitize=address,undefined)
endif()

find_program(OPSWEEP_CCACHE ccache)
if(OPSWEEP_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1
      CCACHE_PCH_EXTSUM=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      "${OPSWEEP_CCACHE}")
endif()
find_program(OPSWEEP_MOLD mold)
if(OPSWEEP_MOLD)
  add_link_options(-fuse-ld=mold)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")

# g++ never writes the same precompiled header twice, so ccache gets a checksum of its contents.
function(opsweep_precompile_headers target)
  target_precompile_headers(${target} PRIVATE ${ARGN})
  file(CONFIGURE OUTPUT "CMakeFiles/${target}.dir/cmake_pch.hxx.gch.sum" CONTENT
       "${ARGN} ${CMAKE_CXX_COMPILER_VERSION} ${fmt_VERSION} ${GTest_VERSION} ${pybind11_VERSION}")
endfunction()

# One precompiled header of standard and fmt headers serves every target.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/empty.cpp" CONTENT "")
add_library(opsweep_headers OBJECT "${PROJECT_BINARY_DIR}/empty.cpp")
target_link_libraries(opsweep_headers PRIVATE fmt::fmt)
opsweep_precompile_headers(opsweep_headers
  <algorithm> <array> <cmath> <filesystem> <fstream> <functional> <map> <memory> <numeric>
  <optional> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h>)
