find_package(yaml-cpp REQUIRED)

opsweep_library(networks USES opsweep::devices PRIVATE yaml-cpp)
