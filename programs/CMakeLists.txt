find_package(PkgConfig REQUIRED)
find_package(OpenSSL 3 REQUIRED)

# All of a program but its main is the library `name`_commands, whose tables manual/ reads.
function(riddle_add_program name)
  add_library(${name}_commands STATIC commands.c ${ARGN})
  target_include_directories(${name}_commands PRIVATE .)
  target_link_libraries(${name}_commands PUBLIC riddle_program_common)
  add_executable(${name} main.c)
  target_link_libraries(${name} PRIVATE ${name}_commands)
  if(RIDDLE_INSTALL)
    install(TARGETS ${name})
  endif()
endfunction()

foreach(directory common lists trust riddle riddle-crypto riddle-net manual)
  add_subdirectory(${directory})
endforeach()
add_dependencies(riddle riddle-crypto riddle-net)
