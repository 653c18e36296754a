pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

opsweep_library(targets USES opsweep::reference_ops PRIVATE PkgConfig::toml)
opsweep_embed(opsweep_targets built_in_target_files "${CMAKE_CURRENT_SOURCE_DIR}" *.toml)
