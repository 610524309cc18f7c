file(GLOB sources CONFIGURE_DEPENDS *.c index/*.c)
riddle_add_sources(libriddle ${sources})
