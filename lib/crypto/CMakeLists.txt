find_package(OpenSSL 3 REQUIRED)

riddle_add_libraries(libriddle_crypto crypto riddle-crypto)
riddle_add_sources(libriddle_crypto chunks.c key.c prime.c seal.c signature.c)
riddle_link_dependencies(libriddle_crypto OpenSSL::Crypto)
target_link_libraries(libriddle_crypto PUBLIC libriddle)

# The static library supplies the few private functions that the shared one does not export.
target_link_libraries(libriddle_crypto_shared PRIVATE libriddle INTERFACE libriddle_shared)
