file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(riddle_program_common STATIC ${sources})
target_include_directories(riddle_program_common PUBLIC ..)
target_link_libraries(riddle_program_common PUBLIC libriddle_io riddle_internal)
