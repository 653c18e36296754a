opsweep_library(targets USES opsweep::reference_ops PRIVATE tomlplusplus::tomlplusplus)
opsweep_embed(opsweep_targets built_in_target_files "${CMAKE_CURRENT_SOURCE_DIR}" *.toml)
