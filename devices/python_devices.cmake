# A program in a build folder runs Python devices with the package that was built beside it. In a
# wheel, the package tells the program which interpreter it belongs to.
set(interpreter python3)
set(packages "")
if(OPSWEEP_PYTHON AND NOT SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(interpreter "${Python_EXECUTABLE}")
  set(packages "${PROJECT_BINARY_DIR}/python")
endif()
set_property(SOURCE python_devices.cpp APPEND PROPERTY COMPILE_DEFINITIONS
             OPSWEEP_BUILD_PYTHON="${interpreter}" OPSWEEP_BUILD_PACKAGES="${packages}")
opsweep_embed(${library} stack_sources "${PROJECT_SOURCE_DIR}/python/opsweep/_stacks" *.py)
