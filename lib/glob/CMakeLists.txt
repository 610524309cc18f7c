riddle_add_sources(libriddle glob_index.c pattern.c)
