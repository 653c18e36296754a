find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
add_executable(opsweep_tests ${sources})
target_link_libraries(opsweep_tests PRIVATE opsweep::reports opsweep::bpu PkgConfig::mpfr GTest::gtest_main)
target_include_directories(opsweep_tests PRIVATE cpp)
target_compile_options(opsweep_tests PRIVATE -O0)
target_precompile_headers(opsweep_tests PRIVATE <gtest/gtest.h> <filesystem> <fmt/format.h>)
