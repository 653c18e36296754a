opsweep_library(benches USES opsweep::vectors opsweep::reports APART dpi)

# What a simulator loads or links: the C functions that opsweep_pkg.sv imports.
add_library(opsweep_dpi SHARED dpi/dpi.cpp)
target_link_libraries(opsweep_dpi PRIVATE opsweep::benches)
target_compile_options(opsweep_dpi PRIVATE ${OPSWEEP_LIGHT_OPTIMISATION})
opsweep_precompile(opsweep_dpi)
install(TARGETS opsweep_dpi LIBRARY DESTINATION lib)
opsweep_publish("${CMAKE_CURRENT_SOURCE_DIR}/dpi/opsweep_pkg.sv")
