# The libraries that opsweep's headers include.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(nlohmann_json)
find_dependency(PkgConfig)
pkg_check_modules(systemc REQUIRED IMPORTED_TARGET systemc)

include("${CMAKE_CURRENT_LIST_DIR}/opsweep-targets.cmake")

get_filename_component(OPSWEEP_SOURCES "${CMAKE_CURRENT_LIST_DIR}/../../../include/opsweep" ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/rtl.cmake")
