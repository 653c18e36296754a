opsweep_library(verdicts USES opsweep::cases)
