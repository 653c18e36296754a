opsweep_library(networks USES opsweep::devices
                PRIVATE yaml-cpp::yaml-cpp external::minizip external::stb Threads::Threads)
