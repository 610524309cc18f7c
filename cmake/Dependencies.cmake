# Links the libraries against third-party libraries, and records those for Install.cmake and
# Package.cmake in three properties of the static library:
#
#   RIDDLE_DEPENDENCY_NAMES  the names that riddle-config.cmake passes to find_library
#   RIDDLE_DEPENDENCY_FILES  the library files on this machine
#   RIDDLE_STATIC_FLAGS      the flags for Libs.private in the pkg-config file

# Sets `files_variable` to the library files of `dependency`.
function(riddle_get_dependency_files files_variable dependency)
  if(TARGET ${dependency})
    get_property(files TARGET ${dependency} PROPERTY IMPORTED_LOCATION)
    if(NOT files)
      get_property(files TARGET ${dependency} PROPERTY INTERFACE_LINK_LIBRARIES)
    endif()
  elseif(IS_ABSOLUTE ${dependency})
    set(files ${dependency})
  else()
    string(TOUPPER ${dependency}_LIBRARY variable)
    find_library(${variable} ${dependency})
    set(files ${${variable}})
  endif()
  if(NOT files)
    message(FATAL_ERROR "Cannot find the library ${dependency}. Install its development package; "
      "docs/install.md lists them.")
  endif()
  set(${files_variable} ${files} PARENT_SCOPE)
endfunction()

function(riddle_link_dependency library dependency)
  riddle_get_dependency_files(files ${dependency})
  if(TARGET ${dependency})
    set(build_items ${dependency})
  else()
    set(build_items ${files})
  endif()
  foreach(target ${library}_objects ${library} ${library}_shared)
    target_link_libraries(${target} PRIVATE $<BUILD_LOCAL_INTERFACE:${build_items}>)
  endforeach()

  set(names "")
  foreach(file ${files})
    cmake_path(GET file STEM name)
    string(REGEX REPLACE "^lib" "" name ${name})
    list(APPEND names ${name})
    target_link_libraries(${library} INTERFACE
      $<INSTALL_INTERFACE:$<LINK_ONLY:riddle::dependency_${name}>>)
  endforeach()
  set_property(TARGET ${library} APPEND PROPERTY RIDDLE_DEPENDENCY_NAMES ${names})
  set_property(TARGET ${library} APPEND PROPERTY RIDDLE_DEPENDENCY_FILES ${files})

  # pkg-config also knows the indirect dependencies, which a fully static program needs.
  if(dependency MATCHES "^PkgConfig::(.*)")
    set(names ${${CMAKE_MATCH_1}_STATIC_LIBRARIES})
  endif()
  list(TRANSFORM names PREPEND -l)
  set_property(TARGET ${library} APPEND PROPERTY RIDDLE_STATIC_FLAGS ${names})
endfunction()

# Links `library` and `library`_shared against each further argument: an imported target, the path
# of a library, or a name for find_library.
function(riddle_link_dependencies library)
  foreach(dependency ${ARGN})
    # The installed CMake and pkg-config files name these explicitly, or they belong to libc.
    if(dependency MATCHES "^(Threads::Threads|OpenSSL::.*|m|dl)$")
      foreach(target ${library}_objects ${library} ${library}_shared)
        target_link_libraries(${target} PRIVATE ${dependency})
      endforeach()
    else()
      riddle_link_dependency(${library} ${dependency})
    endif()
  endforeach()
endfunction()
