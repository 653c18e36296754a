find_package(Eigen3 REQUIRED NO_MODULE)

opsweep_library(reference_ops USES opsweep::core PRIVATE Eigen3::Eigen PkgConfig::mpfr)
