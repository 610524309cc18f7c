file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(riddle_program_common PRIVATE ${sources})
