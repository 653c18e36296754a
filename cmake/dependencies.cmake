# Finds the third-party libraries, and names all the missing ones at once.

include("${CMAKE_CURRENT_LIST_DIR}/systemc.cmake")

set(missing "")

# Notes a dependency as missing unless `found`, a variable or a target, is there.
function(opsweep_require found name debian_package)
  if(NOT ${found} AND NOT TARGET ${found})
    set(missing "${missing}  ${name} (Debian's ${debian_package})\n" PARENT_SCOPE)
  endif()
endfunction()

# For a library that has no CMake package everywhere. It becomes the target external::<name>.
function(opsweep_find_library name header debian_package)
  find_path(OPSWEEP_${name}_HEADERS ${header} PATH_SUFFIXES ${name})
  find_library(OPSWEEP_${name}_LIBRARY ${name})
  if(OPSWEEP_${name}_HEADERS AND OPSWEEP_${name}_LIBRARY)
    add_library(external::${name} UNKNOWN IMPORTED)
    set_target_properties(external::${name} PROPERTIES
                          IMPORTED_LOCATION "${OPSWEEP_${name}_LIBRARY}"
                          INTERFACE_INCLUDE_DIRECTORIES "${OPSWEEP_${name}_HEADERS}")
  endif()
  opsweep_require(external::${name} ${name} ${debian_package})
  return(PROPAGATE missing)
endfunction()

macro(opsweep_find_package name debian_package)
  find_package(${name} QUIET ${ARGN})
  opsweep_require(${name}_FOUND ${name} ${debian_package})
endmacro()

find_package(PkgConfig QUIET)
find_package(Threads REQUIRED)
# Before glibc 2.34, threads need a flag. Every target gets it, to match the precompiled header.
if(NOT CMAKE_HAVE_LIBC_PTHREAD)
  add_compile_options(-pthread)
  add_link_options(-pthread)
endif()

opsweep_find_package(CLI11 libcli11-dev)
opsweep_find_package(Eigen3 libeigen3-dev NO_MODULE)
opsweep_find_package(fmt libfmt-dev)
opsweep_find_package(nlohmann_json nlohmann-json3-dev)
opsweep_find_package(pugixml libpugixml-dev)
opsweep_find_package(tomlplusplus libtomlplusplus-dev)
opsweep_find_package(yaml-cpp libyaml-cpp-dev)
# Before 0.8 its target has no namespace.
if(TARGET yaml-cpp AND NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

# From version 22 protobuf needs Abseil, which only its own package knows. Debian's has none.
find_package(Protobuf QUIET CONFIG)
if(NOT Protobuf_FOUND)
  opsweep_find_package(Protobuf libprotobuf-dev MODULE)
endif()
opsweep_require(protobuf::protoc protoc protobuf-compiler)

find_path(OPSWEEP_FLATBUFFERS_HEADERS flatbuffers/flatbuffers.h)
opsweep_require(OPSWEEP_FLATBUFFERS_HEADERS FlatBuffers libflatbuffers-dev)

opsweep_find_library(minizip unzip.h libminizip-dev)
opsweep_find_library(mpfr mpfr.h libmpfr-dev)
# Only ONNX's protobuf messages are used: its own shape inference is wrong on newer opsets.
opsweep_find_library(onnx_proto onnx/onnx_pb.h libonnx-dev)
opsweep_find_library(stb stb_image.h libstb-dev)
opsweep_find_library(xxhash xxhash.h libxxhash-dev)

opsweep_find_systemc()
if(SYSTEMC_HOME)
  opsweep_require(opsweep_systemc "SystemC in SYSTEMC_HOME, ${SYSTEMC_HOME}" libsystemc-dev)
else()
  opsweep_require(opsweep_systemc SystemC libsystemc-dev)
endif()

if(missing)
  message(FATAL_ERROR "opsweep needs these, which were not found:\n${missing}"
          "`make setup` installs them on Debian, and in the conda environment of environment.yml, "
          "which needs no root. For copies of your own, set CMAKE_PREFIX_PATH or SYSTEMC_HOME. "
          "-DSYSTEMC_HOME= forgets an earlier choice. See docs/installing.md.")
endif()

# An installed opsweep must find the libraries that are outside the system's folders.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
