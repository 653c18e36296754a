opsweep_library(vectors USES opsweep::conformance)
