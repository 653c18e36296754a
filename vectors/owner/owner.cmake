opsweep_embed(${library} reproducer_files "${CMAKE_CURRENT_LIST_DIR}" reproduce.*)
