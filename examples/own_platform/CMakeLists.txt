# Builds against an installed opsweep: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(own_platform CXX)

find_package(opsweep REQUIRED)

add_executable(soc soc.cpp)
target_link_libraries(soc PRIVATE opsweep::bpu)

# Your own SystemVerilog, in place of the files of the same names.
set(BLOCKS "" CACHE STRING "SystemVerilog files for the bpu-rtl device")
if(BLOCKS)
  find_package(verilator REQUIRED)
  opsweep_rtl_blocks(my_blocks bpu SOURCES ${BLOCKS})
endif()
