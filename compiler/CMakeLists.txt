opsweep_library(compiler USES opsweep::targets)
