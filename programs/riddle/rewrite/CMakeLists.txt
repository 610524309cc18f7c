target_sources(riddle_commands PRIVATE join.c replace.c sink.c)
