pkg_check_modules(systemc REQUIRED IMPORTED_TARGET GLOBAL systemc)

opsweep_library(sim USES opsweep::core PkgConfig::systemc)
# SystemC checks at link time that its users name the C++ standard that it was built with.
target_compile_definitions(opsweep_sim PUBLIC SC_CPLUSPLUS=201703L SC_INCLUDE_DYNAMIC_PROCESSES)
