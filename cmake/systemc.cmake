# Finds SystemC 2.3 or 3.0, and describes it in the target opsweep_systemc if it is there.
#
# SYSTEMC_HOME, in CMake or in the environment, names the only installation to consider. Otherwise
# CMake's package comes first, then pkg-config's, and then the usual folders.

set(SYSTEMC_HOME "" CACHE PATH "The prefix in which SystemC is installed")
if(NOT "$ENV{SYSTEMC_HOME}" STREQUAL "")
  set_property(CACHE SYSTEMC_HOME PROPERTY VALUE "$ENV{SYSTEMC_HOME}")
endif()

# Sets `headers`, `library`, and `definitions` or `options`. They are not cached, so that a new
# SYSTEMC_HOME takes effect.
function(opsweep_locate_systemc)
  if(SYSTEMC_HOME)
    set(only PATHS "${SYSTEMC_HOME}" NO_DEFAULT_PATH)
    unset(SystemCLanguage_DIR CACHE)
  endif()
  # The registry would offer any folder in which SystemC was once built.
  find_package(SystemCLanguage QUIET CONFIG ${only} NO_CMAKE_PACKAGE_REGISTRY)
  if(SystemCLanguage_FOUND)
    get_target_property(headers SystemC::systemc INTERFACE_INCLUDE_DIRECTORIES)
    get_target_property(library SystemC::systemc LOCATION)
    get_property(definitions TARGET SystemC::systemc PROPERTY INTERFACE_COMPILE_DEFINITIONS)
    return(PROPAGATE headers library definitions)
  endif()

  if(SYSTEMC_HOME)
    # Autotools names the folder after the machine, as in lib-linux64.
    file(GLOB folders "${SYSTEMC_HOME}/lib*" "${SYSTEMC_HOME}/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
    set(only PATHS "${SYSTEMC_HOME}/include" ${folders} NO_DEFAULT_PATH)
  elseif(PKG_CONFIG_FOUND)
    pkg_check_modules(systemc QUIET systemc)
    if(systemc_FOUND)
      set(only PATHS ${systemc_INCLUDE_DIRS} ${systemc_INCLUDEDIR} ${systemc_LIBRARY_DIRS}
          ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH)
      set(options ${systemc_CFLAGS_OTHER})
    endif()
  endif()
  find_path(headers systemc.h ${only} NO_CACHE)
  find_library(library systemc ${only} PATH_SUFFIXES ../lib-linux64 NO_CACHE)
  return(PROPAGATE headers library options)
endfunction()

function(opsweep_require_position_independence archive)
  try_compile(links SOURCE_FROM_CONTENT empty.cpp "\n" NO_CACHE
              LINK_OPTIONS -shared
              LINK_LIBRARIES -Wl,--whole-archive "${archive}" -Wl,--no-whole-archive)
  if(NOT links)
    message(FATAL_ERROR "${archive} cannot be linked into a shared library, which opsweep needs. "
                        "Build SystemC as a shared library, or with -fPIC in CXXFLAGS.")
  endif()
endfunction()

function(opsweep_find_systemc)
  opsweep_locate_systemc()
  if(NOT headers OR NOT library)
    return()
  endif()
  cmake_path(NORMAL_PATH library)
  add_library(opsweep_systemc INTERFACE)
  set_target_properties(opsweep_systemc PROPERTIES EXPORT_NAME systemc)
  # Written plainly, a folder inside the checkout could not be exported.
  target_include_directories(opsweep_systemc SYSTEM INTERFACE "$<1:${headers}>")
  target_compile_definitions(opsweep_systemc INTERFACE "${definitions}")
  target_compile_options(opsweep_systemc INTERFACE ${options})

  # SystemC checks at link time that its users name the C++ standard that it was built with. The
  # symbol that it checks with tells which that was.
  set(pattern "sc_api_version_([0-9_]+)_cxx([0-9]+L)")
  file(STRINGS "${library}" symbol REGEX "${pattern}" LIMIT_COUNT 1)
  if(symbol MATCHES "${pattern}")
    target_compile_definitions(opsweep_systemc INTERFACE SC_CPLUSPLUS=${CMAKE_MATCH_2})
    string(REPLACE _ . version "${CMAKE_MATCH_1}")
    message(STATUS "Found SystemC ${version}, built for C++ ${CMAKE_MATCH_2}: ${library}")
  endif()

  # A process must have one kernel, so an archive goes whole into opsweep_sim and nowhere else.
  if(library MATCHES "\\.a$")
    opsweep_require_position_independence("${library}")
    set(OPSWEEP_SYSTEMC_ARCHIVE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${library}>" PARENT_SCOPE)
  else()
    target_link_libraries(opsweep_systemc INTERFACE "${library}")
  endif()
endfunction()
