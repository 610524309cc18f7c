include(${PROJECT_SOURCE_DIR}/cmake/Kernels.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Dependencies.cmake)

# One set of objects serves both the static and the shared library.
function(riddle_add_objects target)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
endfunction()

# Makes `target` and `target`_shared, which other projects know as riddle::`name` and
# riddle::`name`_shared, whether they build Riddle or find it installed.
function(riddle_add_libraries target name file_name)
  riddle_add_objects(${target}_objects)
  add_library(${target} STATIC $<TARGET_OBJECTS:${target}_objects>)
  add_library(${target}_shared SHARED $<TARGET_OBJECTS:${target}_objects>)
  set_target_properties(${target}_shared PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${RIDDLE_SOVERSION})
  foreach(suffix "" _shared)
    add_library(riddle::${name}${suffix} ALIAS ${target}${suffix})
    set_target_properties(${target}${suffix} PROPERTIES
      OUTPUT_NAME ${file_name} EXPORT_NAME ${name}${suffix})
    target_include_directories(${target}${suffix} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  endforeach()
endfunction()

# Makes the libraries of an optional component, which depend on libriddle.
function(riddle_add_component name)
  set(target libriddle_${name})
  riddle_add_libraries(${target} ${name} riddle-${name})
  target_link_libraries(${target} PUBLIC libriddle)
  # The static libriddle supplies the private functions that the shared one does not export.
  # --exclude-libs keeps the component from exporting libriddle's public functions again.
  target_link_libraries(${target}_shared PRIVATE libriddle INTERFACE libriddle_shared)
  target_link_options(${target}_shared PRIVATE LINKER:--exclude-libs,ALL)
endfunction()

riddle_add_libraries(libriddle riddle riddle)
riddle_link_dependencies(libriddle Threads::Threads m idn2)
foreach(directory base hash text map bloom match glob window list column)
  add_subdirectory(${directory})
endforeach()

if(RIDDLE_IO)
  find_package(PkgConfig REQUIRED)
  riddle_add_component(io)
  foreach(directory io record feed search rewrite)
    add_subdirectory(${directory})
  endforeach()
endif()

# The static library with its private headers, for this project's own programs and tests.
add_library(riddle_internal INTERFACE)
target_include_directories(riddle_internal INTERFACE .)
target_link_libraries(riddle_internal INTERFACE libriddle Threads::Threads m)

set(RIDDLE_KERNELS ${RIDDLE_KERNELS} PARENT_SCOPE) # for the tests

if(RIDDLE_CRYPTO)
  add_subdirectory(crypto)
endif()
