# Each source file is a fuzzer. The libraries are static, so each links only what it calls.
set(programs ${PROJECT_SOURCE_DIR}/programs)
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_include_directories(fuzz_${name} PRIVATE
    ${programs}/riddle ${programs}/riddle-crypto ${programs}/riddle-net)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE
    riddle_commands riddle-crypto_commands riddle-net_commands riddle_test_support)
endforeach()
