opsweep_library(npu USES opsweep::sim APART rtl)
