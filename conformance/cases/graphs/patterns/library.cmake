opsweep_embed(${library} pattern_library_files "${CMAKE_CURRENT_LIST_DIR}/library" *.toml)
