opsweep_library(bpu USES opsweep::sim PRIVATE external::mpfr APART rtl)
