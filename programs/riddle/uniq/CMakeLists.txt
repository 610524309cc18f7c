target_sources(riddle_commands PRIVATE
  distinct.c uniq.c)
