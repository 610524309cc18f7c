target_sources(riddle_commands PRIVATE
  csv_output.c findings.c html_output.c json_output.c report.c results.c sink.c table_output.c
  timeline.c timestamp.c)
