# What `find_package(opsweep)` reads. The wheel takes the component `runtime` alone.

include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/opsweep-config-version.cmake"
                                 COMPATIBILITY SameMinorVersion)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/opsweep-config.cmake" "${CMAKE_CURRENT_LIST_DIR}/rtl.cmake"
              "${PROJECT_BINARY_DIR}/opsweep-config-version.cmake"
        DESTINATION lib/cmake/opsweep COMPONENT development)
install(EXPORT opsweep NAMESPACE opsweep:: FILE opsweep-targets.cmake
        DESTINATION lib/cmake/opsweep COMPONENT development)
