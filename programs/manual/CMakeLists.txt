if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "No man pages or completions: writing them needs CMAKE_CROSSCOMPILING_EMULATOR")
  return()
endif()

add_executable(write-manual main.c bash.c fish.c man.c markdown.c tables.c zsh.c)
target_link_libraries(write-manual PRIVATE riddle_commands riddle-crypto_commands riddle-net_commands)

# Made afresh, so that no page outlives its command. commands.md is written last.
set(manual ${PROJECT_BINARY_DIR}/manual)
add_custom_command(OUTPUT ${manual}/commands.md
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${manual}
  COMMAND write-manual ${manual}
  DEPENDS write-manual
  COMMENT "Writing the man pages and completions"
  VERBATIM)
add_custom_target(riddle_manual ALL DEPENDS ${manual}/commands.md)

if(RIDDLE_INSTALL)
  set(data ${CMAKE_INSTALL_DATADIR})
  install(DIRECTORY ${manual}/man1 TYPE MAN)
  install(FILES ${manual}/riddle.bash DESTINATION ${data}/bash-completion/completions RENAME riddle)
  install(FILES ${manual}/_riddle DESTINATION ${data}/zsh/site-functions)
  install(FILES ${manual}/riddle.fish DESTINATION ${data}/fish/vendor_completions.d)
endif()
