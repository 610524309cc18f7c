riddle_add_sources(libriddle_io join_writer.c record_writer.c replace_writer.c rewriter.c)
