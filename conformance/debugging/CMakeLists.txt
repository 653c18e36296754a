opsweep_library(debugging USES opsweep::runs)
