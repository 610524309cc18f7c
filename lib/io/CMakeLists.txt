pkg_check_modules(DECOMPRESSORS REQUIRED IMPORTED_TARGET GLOBAL libisal libzstd)

file(GLOB sources CONFIGURE_DEPENDS *.c)
riddle_add_sources(libriddle_io ${sources})
riddle_link_dependencies(libriddle_io PkgConfig::DECOMPRESSORS)

# dynamic_library.h loads these on first use, by the soname of the library whose header is compiled.
foreach(library archive:archive.h bz2:bzlib.h lz4:lz4frame.h lzma:lzma.h)
  string(REGEX MATCH "(.*):(.*)" matched ${library})
  set(name ${CMAKE_MATCH_1})
  string(TOUPPER ${name} upper)
  find_path(${upper}_INCLUDE_DIR ${CMAKE_MATCH_2} REQUIRED)
  find_library(${upper}_LIBRARY ${name} REQUIRED)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${upper}_LIBRARY}
    OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
  if(NOT headers MATCHES "SONAME +([^\n]+)")
    message(FATAL_ERROR "${${upper}_LIBRARY} is not a shared library")
  endif()
  target_compile_definitions(libriddle_io_objects PRIVATE ${upper}_SONAME="${CMAKE_MATCH_1}")
  target_include_directories(libriddle_io_objects SYSTEM PRIVATE ${${upper}_INCLUDE_DIR})
endforeach()
