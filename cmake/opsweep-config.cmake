# The libraries that opsweep's headers include. SystemC is the one that opsweep was built with.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(nlohmann_json)

include("${CMAKE_CURRENT_LIST_DIR}/opsweep-targets.cmake")
# Projects may link SystemC by this name too.
if(NOT TARGET PkgConfig::systemc)
  add_library(PkgConfig::systemc INTERFACE IMPORTED)
  target_link_libraries(PkgConfig::systemc INTERFACE opsweep::systemc)
endif()

get_filename_component(OPSWEEP_SOURCES "${CMAKE_CURRENT_LIST_DIR}/../../../include/opsweep" ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/rtl.cmake")
