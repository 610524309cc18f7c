pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
find_library(HTTP_PARSER_LIBRARY http_parser REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS pull/*.c serve/*.c)
riddle_add_program(riddle-net ${sources})
target_link_libraries(riddle-net_commands PRIVATE
  riddle_program_trust PkgConfig::CURL ${HTTP_PARSER_LIBRARY} OpenSSL::SSL)

# ccache 4.7 does not track #embed, so the page's digest becomes part of the command line.
foreach(extension html css js)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/serve/page.${extension})
  file(SHA1 ${path} digest)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  set_property(SOURCE serve/routes.c APPEND PROPERTY COMPILE_DEFINITIONS PAGE_${digest})
endforeach()

add_subdirectory(pcap)
