opsweep_library(devices USES opsweep::cases opsweep::compiler opsweep::sim
                PRIVATE opsweep::bpu opsweep::npu ${CMAKE_DL_LIBS})
