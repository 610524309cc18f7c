riddle_add_program(riddle-crypto
  cert.c digests.c files.c keygen.c prime.c sign_and_seal.c sum.c sum_lines.c)
target_link_libraries(riddle-crypto_commands PRIVATE riddle_program_trust)
