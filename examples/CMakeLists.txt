# The examples link the shared libraries, which proves that the public headers and exports suffice.
function(add_example name library)
  add_executable(example_${name} ${name}.c)
  set_target_properties(example_${name} PROPERTIES C_STANDARD 11) # the oldest that users may have
  target_link_libraries(example_${name} PRIVATE ${library})
endfunction()

foreach(name bloom list map matcher)
  add_example(${name} libriddle_shared)
endforeach()
if(TARGET libriddle_io_shared)
  add_example(redact libriddle_io_shared)
  add_example(search libriddle_io_shared)
endif()
