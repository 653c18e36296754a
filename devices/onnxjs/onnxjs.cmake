opsweep_embed(${library} onnxjs_files "${CMAKE_CURRENT_LIST_DIR}" *.js*)
opsweep_embed(${library} protocol_files "${CMAKE_CURRENT_LIST_DIR}/../protocol" *.proto)
