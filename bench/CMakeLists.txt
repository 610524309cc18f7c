find_package(PkgConfig REQUIRED)
pkg_check_modules(HYPERSCAN REQUIRED IMPORTED_TARGET libhs)

add_executable(bench_scan scan.c)
target_link_libraries(bench_scan PRIVATE riddle_program_common PkgConfig::HYPERSCAN)
