# The Debian package, which `./dev package` makes.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Riddle authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
"Riddle finds the entries of a list (strings, domains, addresses or digests)
in text, files and packet captures. It takes the options of grep -F, and stays
fast with millions of entries. This package has the command-line tool, the C
libraries and their headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/Arrange.cmake)
# The permissions must not depend on the umask of the build.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The libraries load these with dlopen, so dpkg-shlibdeps does not find them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libarchive13 | libarchive13t64, libbz2-1.0, liblz4-1, liblzma5 (>= 5.4), libpsl5 | libpsl5t64")
# Only building against the libraries needs the development packages of their dependencies.
set(dependency_files ${OPENSSL_CRYPTO_LIBRARY})
foreach(library libriddle libriddle_io)
  get_property(files TARGET ${library} PROPERTY RIDDLE_DEPENDENCY_FILES)
  list(APPEND dependency_files ${files})
endforeach()
# dpkg knows a file only by its path under /usr, and a compiler's sysroot may be a link to /.
list(TRANSFORM dependency_files REPLACE "^.*/usr/lib/" /usr/lib/)
execute_process(COMMAND dpkg-query --search ${dependency_files} OUTPUT_VARIABLE owners ERROR_QUIET)
string(REGEX MATCHALL "lib[a-z0-9.+-]+-dev" development_packages "${owners}")
list(REMOVE_DUPLICATES development_packages)
list(JOIN development_packages ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
