opsweep_library(sim USES opsweep::core opsweep_systemc PRIVATE ${OPSWEEP_SYSTEMC_ARCHIVE})
target_compile_definitions(opsweep_sim PUBLIC SC_INCLUDE_DYNAMIC_PROCESSES)
install(TARGETS opsweep_systemc EXPORT opsweep)
