# opsweep_rtl_blocks(<target> <bpu|npu> [COVERAGE] [SOURCES file...] [FILE_LISTS file...]
#                    [PARAMETERS NAME=VALUE...] [DEFINES NAME[=VALUE]...] [INCLUDE_DIRS folder...]
#                    [VERILATOR_ARGS flag...])
#
# Builds a module for the bpu-rtl or npu-rtl device. A source replaces the model's own file of that
# name, or joins the others. Call find_package(verilator) first.
function(opsweep_rtl_blocks target model)
  cmake_parse_arguments(PARSE_ARGV 2 arg "COVERAGE" ""
                        "SOURCES;FILE_LISTS;PARAMETERS;DEFINES;INCLUDE_DIRS;VERILATOR_ARGS")
  set(folder "${OPSWEEP_SOURCES}/models/${model}/rtl")
  if(arg_UNPARSED_ARGUMENTS OR NOT IS_DIRECTORY "${folder}")
    message(FATAL_ERROR "opsweep_rtl_blocks takes a target, bpu or npu, and keywords, not: ${ARGV}")
  endif()
  foreach(list IN LISTS arg_FILE_LISTS)
    opsweep_read_file_list("${list}" "${CMAKE_CURRENT_SOURCE_DIR}" arg_SOURCES arg_VERILATOR_ARGS)
  endforeach()

  file(GLOB_RECURSE sources "${folder}/*.sv" "${OPSWEEP_SOURCES}/sim/rtl/*.sv")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(GET source FILENAME name)
    list(REMOVE_ITEM sources "${folder}/${name}" "${folder}/checks/${name}")
  endforeach()
  list(APPEND sources ${arg_SOURCES})
  # A package must come before its users.
  set(packages ${sources})
  list(FILTER packages INCLUDE REGEX "_pkg\\.sv$")
  list(FILTER sources EXCLUDE REGEX "_pkg\\.sv$")

  list(TRANSFORM arg_PARAMETERS PREPEND -G)
  list(TRANSFORM arg_DEFINES PREPEND -D)
  list(TRANSFORM arg_INCLUDE_DIRS PREPEND -I)
  set(coverage "")
  set(optimisation -O2)
  if(arg_COVERAGE)
    set(coverage --coverage-line --coverage-toggle)
    # The counters are long straight code, which takes the optimiser long and gains little.
    set(optimisation -Og)
  endif()

  add_library(${target} MODULE "${folder}/transactors.cpp")
  target_link_libraries(${target} PRIVATE opsweep::${model})
  # Left rolled, the arrays' loops compile in seconds.
  verilate(${target} SOURCES ${packages} ${sources} TOP_MODULE ${model}_blocks PREFIX Vblocks TRACE
           OPT_FAST ${optimisation} OPT_SLOW -O0 OPT_GLOBAL -O1
           VERILATOR_ARGS -Wall --unroll-count 1 -fno-expand --assert --x-assign unique
                          --x-initial unique ${coverage} ${arg_PARAMETERS} ${arg_DEFINES}
                          ${arg_INCLUDE_DIRS} ${arg_VERILATOR_ARGS})
  target_compile_options(${target} PRIVATE -w)
endfunction()

# Appends a simulator's list of files to two variables: its sources, and its other words. Verilator
# could read it too, but its sources would then replace none of ours. Paths are relative to the list.
function(opsweep_read_file_list list base sources_variable flags_variable)
  cmake_path(ABSOLUTE_PATH list BASE_DIRECTORY "${base}" NORMALIZE)
  cmake_path(GET list PARENT_PATH base)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${list}")
  file(READ "${list}" text)
  string(REGEX REPLACE "(^|[ \t\n])(//|#)[^\n]*" "\\1" text "${text}")
  while(text MATCHES "\\$[{(]?([A-Za-z_][A-Za-z_0-9]*)[})]?")
    if(NOT DEFINED ENV{${CMAKE_MATCH_1}})
      message(FATAL_ERROR "${list} names the variable ${CMAKE_MATCH_1}, which is not set")
    endif()
    string(REPLACE "${CMAKE_MATCH_0}" "$ENV{${CMAKE_MATCH_1}}" text "${text}")
  endwhile()
  separate_arguments(words UNIX_COMMAND "${text}")

  set(sources ${${sources_variable}})
  set(flags ${${flags_variable}})
  set(previous "")
  foreach(word IN LISTS words)
    cmake_path(ABSOLUTE_PATH word BASE_DIRECTORY "${base}" OUTPUT_VARIABLE path)
    if(previous MATCHES "^-[fF]$")
      opsweep_read_file_list("${path}" "${base}" sources flags)
    elseif(previous MATCHES "^-[yv]$")
      list(APPEND flags "${path}")
    elseif(word MATCHES "^(\\+incdir\\+|-I)(.+)")
      string(REPLACE "+" ";" folders "${CMAKE_MATCH_2}")
      foreach(folder IN LISTS folders)
        cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${base}")
        list(APPEND flags "-I${folder}")
      endforeach()
    elseif(word MATCHES "^[^-+].*\\.(s?v|vlt)$")
      list(APPEND sources "${path}")
    elseif(NOT word MATCHES "^-[fF]$")
      list(APPEND flags "${word}")
    endif()
    set(previous "${word}")
  endforeach()
  set(${sources_variable} ${sources} PARENT_SCOPE)
  set(${flags_variable} ${flags} PARENT_SCOPE)
endfunction()
