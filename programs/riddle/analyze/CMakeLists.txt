target_sources(riddle_commands PRIVATE
  analyze.c chart.c families.c histogram.c keys.c print.c)
