file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(opsweep)
opsweep_add_sources(opsweep ${sources})
target_link_libraries(opsweep PRIVATE opsweep::debugging opsweep::reports opsweep::vectors
                      CLI11::CLI11)
opsweep_precompile(opsweep)
install(TARGETS opsweep RUNTIME DESTINATION bin)
