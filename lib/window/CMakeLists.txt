riddle_add_sources(libriddle kmer_index.c passage_index.c window_table.c words.c words_kernel.c)
