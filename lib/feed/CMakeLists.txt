file(GLOB sources CONFIGURE_DEPENDS *.c)
riddle_add_sources(libriddle_io ${sources})

# libidn2 already loads it, so it adds nothing to the start-up time.
find_library(UNISTRING_LIBRARY unistring REQUIRED)
riddle_link_dependencies(libriddle_io ${UNISTRING_LIBRARY})
