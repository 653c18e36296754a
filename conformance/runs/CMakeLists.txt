opsweep_library(runs USES opsweep::verdicts opsweep::devices PRIVATE Threads::Threads)
