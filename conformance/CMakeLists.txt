pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

opsweep_library(conformance
  USES opsweep::compiler opsweep::sim nlohmann_json::nlohmann_json
  PRIVATE opsweep::bpu opsweep::npu PkgConfig::toml Threads::Threads)
opsweep_embed(opsweep_conformance built_in_target_files "${CMAKE_CURRENT_SOURCE_DIR}/targets" *.toml)
opsweep_embed(opsweep_conformance harvested_files "${CMAKE_CURRENT_SOURCE_DIR}/cases/everyday"
              layers.jsonl)
