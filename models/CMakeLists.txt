# Every folder is a model, and gets a module of RTL blocks if it has an rtl/.
find_package(verilator QUIET HINTS $ENV{VERILATOR_ROOT})
set(OPSWEEP_SOURCES "${PROJECT_SOURCE_DIR}")
include("${PROJECT_SOURCE_DIR}/cmake/rtl.cmake")
set(OPSWEEP_COVERAGE_SIZES_bpu ROWS=2 COLUMNS=2 OUTPUTS=2 INPUTS=8 LUT_LANES=8)
set(OPSWEEP_COVERAGE_SIZES_npu ROWS=4 COLUMNS=3)

file(GLOB lists CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH model)
  add_subdirectory(${model})
  if(verilator_FOUND AND NOT OPSWEEP_SANITIZE AND EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${model}/rtl")
    opsweep_rtl_blocks(opsweep_${model}_rtl ${model})
    # Each bit of each instance gets a counter, so at full size this one would take minutes to build.
    opsweep_rtl_blocks(opsweep_${model}_rtl_coverage ${model} COVERAGE
                       PARAMETERS ${OPSWEEP_COVERAGE_SIZES_${model}}
                       VERILATOR_ARGS --coverage-max-width 512 --inline-mult 0 --output-split 0)
    install(TARGETS opsweep_${model}_rtl opsweep_${model}_rtl_coverage LIBRARY DESTINATION lib)
  endif()
endforeach()
