include("${CMAKE_CURRENT_LIST_DIR}/batches.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/package.cmake")

# Gives a target the shared precompiled header.
function(opsweep_precompile target)
  target_precompile_headers(${target} REUSE_FROM opsweep_headers)
  target_compile_options(${target} PRIVATE -fPIC)
  set_target_properties(${target} PROPERTIES DEFINE_SYMBOL "" POSITION_INDEPENDENT_CODE OFF)
endfunction()

# Includes each .cmake file below the current folder, with `library` naming the target. A format or
# a device thereby keeps its dependencies and generated code beside its sources.
function(opsweep_include_fragments library)
  file(GLOB_RECURSE fragments CONFIGURE_DEPENDS *.cmake)
  foreach(fragment IN LISTS fragments)
    include("${fragment}")
  endforeach()
endfunction()

# Builds the current folder as the library opsweep::<name>.
#
# Each library gets an include root that holds its own folder alone, so a header of a library that
# is not named under USES is not found. The libraries are shared so that operators, kernels and
# devices can register themselves from their own files. The sources in the folders under APART are
# built in some other way.
function(opsweep_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE;APART")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
  foreach(apart IN LISTS arg_APART)
    list(FILTER sources EXCLUDE REGEX "^${apart}/")
  endforeach()
  list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  add_library(opsweep_${name} SHARED)
  add_library(opsweep::${name} ALIAS opsweep_${name})

  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  set(root "${PROJECT_BINARY_DIR}/include/${name}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${root}/${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/${folder}" SYMBOLIC)

  target_include_directories(opsweep_${name} PUBLIC "$<BUILD_INTERFACE:${root}>"
                             "$<INSTALL_INTERFACE:include/opsweep>")
  target_compile_features(opsweep_${name} INTERFACE cxx_std_20)
  target_link_libraries(opsweep_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  opsweep_precompile(opsweep_${name})
  set_target_properties(opsweep_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS opsweep_${name} EXPORT opsweep LIBRARY DESTINATION lib)
  install(DIRECTORY ./ DESTINATION "include/opsweep/${folder}" COMPONENT development
          FILES_MATCHING PATTERN *.h PATTERN *.sv PATTERN transactors.cpp)
  set_property(GLOBAL APPEND PROPERTY OPSWEEP_LIBRARIES opsweep::${name})

  opsweep_include_fragments(opsweep_${name})
  opsweep_add_sources(opsweep_${name} ${sources})
endfunction()

# Compiles files into a target, as `std::map<std::string, std::string_view> opsweep::<function>()`
# keyed by their paths below `folder`.
function(opsweep_embed target function folder pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/${pattern}")
  set(entries "")
  foreach(file IN LISTS files)
    file(READ "${folder}/${file}" text)
    string(APPEND entries "{\"${file}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/${file}")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  configure_file("${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in" "${source}" @ONLY)
  target_sources(${target} PRIVATE "${source}")
endfunction()
