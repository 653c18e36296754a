find_package(yaml-cpp REQUIRED)
pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

opsweep_library(networks USES opsweep::devices
                PRIVATE yaml-cpp PkgConfig::minizip PkgConfig::stb Threads::Threads)
