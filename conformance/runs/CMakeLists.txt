opsweep_library(runs USES opsweep::verdicts opsweep::networks PRIVATE Threads::Threads)
