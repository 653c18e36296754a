# Every folder is a model, and gets a module of RTL blocks if it has an rtl/.
find_package(verilator QUIET HINTS $ENV{VERILATOR_ROOT})
set(OPSWEEP_SOURCES "${PROJECT_SOURCE_DIR}")
include("${PROJECT_SOURCE_DIR}/cmake/rtl.cmake")

file(GLOB lists CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH model)
  add_subdirectory(${model})
  if(verilator_FOUND AND NOT OPSWEEP_SANITIZE AND EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${model}/rtl")
    opsweep_rtl_blocks(opsweep_${model}_rtl ${model})
    install(TARGETS opsweep_${model}_rtl LIBRARY DESTINATION lib)
  endif()
endforeach()
