# Installs the libraries, the headers, the docs, and the files by which other builds find them.
# No installed file contains the prefix, so the tree is relocatable.
include(CMakePackageConfigHelpers)

set(cmake_directory ${CMAKE_INSTALL_LIBDIR}/cmake/riddle)
set(pc_directory ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(IS_ABSOLUTE ${pc_directory})
  set(pc_prefix ${CMAKE_INSTALL_PREFIX})
else()
  set(relative_prefix /)
  cmake_path(RELATIVE_PATH relative_prefix BASE_DIRECTORY /${pc_directory})
  set(pc_prefix "\${pcfiledir}/${relative_prefix}")
endif()
# APPEND leaves an absolute directory unchanged.
cmake_path(APPEND pc_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
cmake_path(APPEND pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})

function(riddle_install_libraries target name)
  install(TARGETS ${target} ${target}_shared EXPORT ${name}-targets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${name}-targets NAMESPACE riddle:: DESTINATION ${cmake_directory})
  get_property(pc_static_flags TARGET ${target} PROPERTY RIDDLE_STATIC_FLAGS)
  list(JOIN pc_static_flags " " pc_static_flags)
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${pc_directory})
  get_property(dependencies TARGET ${target} PROPERTY RIDDLE_DEPENDENCY_NAMES)
  set(${target}_dependencies ${dependencies} PARENT_SCOPE) # for riddle-config.cmake.in
endfunction()

riddle_install_libraries(libriddle riddle)
set(io_headers feed record rewrite search set_loader source)
set(crypto_headers crypto)
set(excluded_headers "")
foreach(component io crypto)
  if(TARGET libriddle_${component})
    riddle_install_libraries(libriddle_${component} riddle-${component})
  else()
    foreach(header ${${component}_headers})
      list(APPEND excluded_headers PATTERN ${header}.h EXCLUDE)
    endforeach()
  endif()
endforeach()
install(DIRECTORY include/riddle TYPE INCLUDE ${excluded_headers})

write_basic_package_version_file(riddle-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_file(cmake/riddle-config.cmake.in riddle-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/riddle-config.cmake
  ${PROJECT_BINARY_DIR}/riddle-config-version.cmake DESTINATION ${cmake_directory})

install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC
  PATTERN CMakeLists.txt EXCLUDE
  PATTERN __pycache__ EXCLUDE
  PATTERN local-cluster PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
