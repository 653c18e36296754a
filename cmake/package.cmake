# What is installed for other builds: the files of the public interfaces, and what
# `find_package(opsweep)` reads.

include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/opsweep-config-version.cmake"
                                 COMPATIBILITY SameMinorVersion)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/opsweep-config.cmake" "${CMAKE_CURRENT_LIST_DIR}/rtl.cmake"
              "${PROJECT_BINARY_DIR}/opsweep-config-version.cmake"
        DESTINATION lib/cmake/opsweep COMPONENT development)
install(EXPORT opsweep NAMESPACE opsweep:: FILE opsweep-targets.cmake
        DESTINATION lib/cmake/opsweep COMPONENT development)

# Puts files in include/opsweep/, of the build as of the installation, where `opsweep paths` points.
function(opsweep_publish)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/opsweep")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK "${file}" "${PROJECT_BINARY_DIR}/include/opsweep/${name}" SYMBOLIC)
  endforeach()
  install(FILES ${ARGN} DESTINATION include/opsweep)
endfunction()
