riddle_add_sources(libriddle
  confirm_kernel.c teddy.c entries.c fill_prefilters_kernel.c fill_table_kernel.c prefilter_kernel.c
  matcher.c plan.c report.c sample.c scan.c qgram_prefilter.c bloom_probe_kernel.c stored_index.c stream.c trie_build.c
  trie_search.c)
