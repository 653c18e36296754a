opsweep_library(reference_ops USES opsweep::core PRIVATE PkgConfig::mpfr)
# No estimate's bits reach a result, so these alone may use fused multiply-adds.
set_source_files_properties(row_products.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast
                            SKIP_PRECOMPILE_HEADERS ON)
# Nothing reads errno or the exception flags, and g++ vectorises these only if it knows that.
set_source_files_properties(float/row_sizes.cpp quantisation.cpp PROPERTIES
                            COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math"
                            SKIP_PRECOMPILE_HEADERS ON)
