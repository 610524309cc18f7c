file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(riddle_commands PRIVATE ${sources})
