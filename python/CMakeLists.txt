find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m pybind11 --cmakedir
                OUTPUT_VARIABLE pybind11_DIR OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
# pybind11 2 returns wrong array values under NumPy 2.
find_package(pybind11 3 REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
pybind11_add_module(_native NO_EXTRAS)
opsweep_add_sources(_native ${sources})
target_link_libraries(_native PRIVATE opsweep::benches)
target_compile_options(_native PRIVATE -Og)
opsweep_precompile_headers(_native <pybind11/pybind11.h> <pybind11/numpy.h> <pybind11/stl.h>
                           <fmt/format.h>)
install(TARGETS _native LIBRARY DESTINATION .)

# The build folder holds an importable package, laid out like the installed one.
set(package "${CMAKE_CURRENT_BINARY_DIR}/opsweep")
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${package}/bin" SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/opsweep" opsweep/*)
foreach(module IN LISTS modules)
  if(NOT module STREQUAL "__pycache__")
    file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/opsweep/${module}" "${package}/${module}" SYMBOLIC)
  endif()
endforeach()
