find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
get_property(libraries GLOBAL PROPERTY OPSWEEP_LIBRARIES)
add_executable(opsweep_tests)
opsweep_add_sources(opsweep_tests ${sources})
target_link_libraries(opsweep_tests PRIVATE ${libraries} external::mpfr GTest::gtest_main)
target_include_directories(opsweep_tests PRIVATE cpp)
target_compile_options(opsweep_tests PRIVATE -O0)
opsweep_precompile_headers(opsweep_tests <gtest/gtest.h> <filesystem> <fmt/format.h>)

include(GoogleTest)
gtest_discover_tests(opsweep_tests DISCOVERY_MODE PRE_TEST)
