# Builds the package in this directory's build directory, which can go on PYTHONPATH.
# scikit-build-core sets SKBUILD, and makes a wheel of the `python` component and of riddle/.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
Python3_add_library(riddle_python MODULE USE_SABI 3.11 WITH_SOABI ${sources})
set_target_properties(riddle_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY riddle C_VISIBILITY_PRESET hidden)
target_link_libraries(riddle_python PRIVATE libriddle_io Threads::Threads)
target_link_options(riddle_python PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  # See src/optional_libraries.c.
  find_library(PSL_LIBRARY psl REQUIRED)
  file(CONFIGURE OUTPUT empty.c CONTENT "")
  add_library(riddle_optional MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  set_target_properties(riddle_optional PROPERTIES OUTPUT_NAME riddle-optional)
  target_link_options(riddle_optional PRIVATE LINKER:--no-as-needed)
  target_link_libraries(riddle_optional PRIVATE
    ${ARCHIVE_LIBRARY} ${BZ2_LIBRARY} ${LZ4_LIBRARY} ${LZMA_LIBRARY} ${PSL_LIBRARY})
  target_compile_definitions(riddle_python PRIVATE WRAPS_DLOPEN)
  target_link_options(riddle_python PRIVATE LINKER:--wrap=dlopen)
  install(TARGETS riddle_python riddle_optional DESTINATION riddle COMPONENT python)
else()
  file(GLOB package_files CONFIGURE_DEPENDS riddle/*.py riddle/*.pyi riddle/py.typed)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/riddle)
  foreach(file ${package_files})
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${CMAKE_CURRENT_BINARY_DIR}/riddle/${name} SYMBOLIC)
  endforeach()
endif()
