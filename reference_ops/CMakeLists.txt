# Nothing reads errno or the exception flags, and g++ vectorises these only if it knows that.
set_source_files_properties(float/estimates.cpp quantisation.cpp PROPERTIES
                            COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math"
                            SKIP_PRECOMPILE_HEADERS ON)
opsweep_library(reference_ops USES opsweep::core PRIVATE external::mpfr APART eigen)
