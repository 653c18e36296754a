opsweep_library(bpu USES opsweep::sim PRIVATE PkgConfig::mpfr APART rtl)
