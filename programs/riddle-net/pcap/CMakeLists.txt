pkg_check_modules(PCAP REQUIRED IMPORTED_TARGET libpcap)
pkg_check_modules(BROTLI REQUIRED IMPORTED_TARGET libbrotlidec)

file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(riddle-net_commands PRIVATE ${sources})
target_link_libraries(riddle-net_commands PUBLIC PkgConfig::PCAP PkgConfig::BROTLI OpenSSL::Crypto)
