opsweep_library(vectors USES opsweep::runs)
