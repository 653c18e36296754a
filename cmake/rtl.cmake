# opsweep_rtl_blocks(<target> <bpu|npu> [SOURCES file...] [PARAMETERS NAME=VALUE...])
#
# Builds a module for the bpu-rtl or npu-rtl device. A source replaces the model's own file of that
# name, or joins the others. Call find_package(verilator) first.
function(opsweep_rtl_blocks target model)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;PARAMETERS")
  set(folder "${OPSWEEP_SOURCES}/models/${model}/rtl")
  file(GLOB sources "${folder}/*.sv")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(GET source FILENAME name)
    list(REMOVE_ITEM sources "${folder}/${name}")
  endforeach()
  list(APPEND sources ${arg_SOURCES})
  # A package must come before its users.
  set(packages ${sources})
  list(FILTER packages INCLUDE REGEX "_pkg\\.sv$")
  list(FILTER sources EXCLUDE REGEX "_pkg\\.sv$")
  list(TRANSFORM arg_PARAMETERS PREPEND -G)

  add_library(${target} MODULE "${folder}/transactors.cpp")
  target_link_libraries(${target} PRIVATE opsweep::${model})
  # Left rolled, the arrays' loops compile in seconds.
  verilate(${target} SOURCES ${packages} ${sources} TOP_MODULE ${model}_blocks PREFIX Vblocks TRACE
           OPT_FAST -O2 OPT_SLOW -O0 OPT_GLOBAL -O1
           VERILATOR_ARGS -Wall --unroll-count 1 -fno-expand ${arg_PARAMETERS})
  target_compile_options(${target} PRIVATE -w)
endfunction()
