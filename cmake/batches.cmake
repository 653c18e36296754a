# Most of a small file's time goes to its headers and their templates, so the files of each folder
# are compiled several at a time. Names in their anonymous namespaces must therefore differ, except
# for `registered`, which each file gets its own of.

set(OPSWEEP_BATCH_FILES 32 CACHE STRING "The most source files that are compiled as one")

# Code compiles far faster when it is optimised less. Little of a run's time is spent in the light
# folders, and next to none in the cold ones.
string(JOIN | OPSWEEP_LIGHT_FOLDERS ops formats targets builders everyday graphs usage layers
       compiler devices runs networks reports)
string(JOIN | OPSWEEP_COLD_FOLDERS own cutting onnxjs debugging exploring tuning vectors benches cli)

function(opsweep_add_batch target folder number)
  set(batch "${CMAKE_CURRENT_BINARY_DIR}/batches/${folder}/${number}.cpp")
  cmake_path(GET batch PARENT_PATH place)
  file(MAKE_DIRECTORY "${place}")
  file(REAL_PATH "${place}" place)
  set(text "")
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM stem)
    string(MAKE_C_IDENTIFIER "${stem}" stem)
    file(REAL_PATH "${source}" source)
    # A relative path lets checkouts share a compiler cache.
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${place}")
    string(APPEND text "#define registered ${stem}_registered\n#include \"${source}\"\n"
           "#undef registered\n")
  endforeach()
  file(CONFIGURE OUTPUT "${batch}" CONTENT "${text}")
  target_sources(${target} PRIVATE "${batch}")
  if(folder MATCHES "(^|/)(${OPSWEEP_COLD_FOLDERS})(/|$)")
    set_property(SOURCE "${batch}" PROPERTY COMPILE_OPTIONS -Og)
  elseif(folder MATCHES "(^|/)(${OPSWEEP_LIGHT_FOLDERS})(/|$)")
    set_property(SOURCE "${batch}" PROPERTY COMPILE_OPTIONS ${OPSWEEP_LIGHT_OPTIMISATION})
  endif()
endfunction()

# Adds sources, given by absolute paths, to a target. One that already has compile options or
# definitions of its own is compiled alone.
function(opsweep_add_sources target)
  set(folders "")
  foreach(source IN LISTS ARGN)
    get_property(options SOURCE "${source}" PROPERTY COMPILE_OPTIONS)
    get_property(definitions SOURCE "${source}" PROPERTY COMPILE_DEFINITIONS)
    if(options OR definitions)
      target_sources(${target} PRIVATE "${source}")
    else()
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
      list(APPEND folders "${folder}")
      list(APPEND "sources_in_${folder}" "${source}")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    list(LENGTH "sources_in_${folder}" count)
    math(EXPR batches "(${count} + ${OPSWEEP_BATCH_FILES} - 1) / ${OPSWEEP_BATCH_FILES}")
    foreach(number RANGE 1 ${batches})
      math(EXPR first "${count} * (${number} - 1) / ${batches}")
      math(EXPR length "${count} * ${number} / ${batches} - ${first}")
      list(SUBLIST "sources_in_${folder}" ${first} ${length} sources)
      opsweep_add_batch(${target} "${folder}" ${number} ${sources})
    endforeach()
  endforeach()
  # g++ takes an included file for a header, where a member of an anonymous type would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
