# CPack runs this on the staged files, to rename and compress them as Debian's policy requires.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

# Some compilers add an RPATH to their own libraries, which may be in a home directory.
file(GLOB_RECURSE binaries ${prefix}/bin/* ${prefix}/lib/*.so ${prefix}/lib/*.so.*)
foreach(binary ${binaries})
  if(NOT IS_SYMLINK ${binary})
    file(RPATH_REMOVE FILE ${binary})
  endif()
endforeach()

set(share ${prefix}/share)
set(doc ${share}/doc/riddle)
file(RENAME ${doc}/LICENSE ${doc}/copyright)
file(RENAME ${doc}/CHANGELOG.md ${doc}/changelog)

# A cross build may have no completions.
if(EXISTS ${share}/zsh)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()

file(GLOB pages ${share}/man/man1/*.1)
execute_process(COMMAND gzip -9 --no-name ${doc}/changelog ${pages} COMMAND_ERROR_IS_FATAL ANY)
