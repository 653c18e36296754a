opsweep_library(reference_ops USES opsweep::core PRIVATE PkgConfig::mpfr)
# No estimate's bits reach a result, so these alone may use fused multiply-adds.
set_source_files_properties(float/estimates.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast
                            SKIP_PRECOMPILE_HEADERS ON)
