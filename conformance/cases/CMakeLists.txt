opsweep_library(cases USES opsweep::targets)
opsweep_embed(opsweep_cases harvested_files "${CMAKE_CURRENT_SOURCE_DIR}/everyday" layers.jsonl)
