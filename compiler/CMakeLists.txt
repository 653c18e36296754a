opsweep_library(compiler USES opsweep::reference_ops)
