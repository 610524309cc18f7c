file(GLOB sources CONFIGURE_DEPENDS *.c)
riddle_add_sources(libriddle ${sources})
