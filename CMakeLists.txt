cmake_minimum_required(VERSION 4.4)

file(STRINGS include/riddle/base.h version_line REGEX "define RIDDLE_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(riddle VERSION ${version} LANGUAGES C DESCRIPTION "Matches data against huge lists")

# The number in the shared libraries' sonames. An incompatible change of ABI must increment it;
# tests/compat/test_abi.py checks that.
set(RIDDLE_SOVERSION 1)

if((CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16) OR
   (CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 22))
  message(FATAL_ERROR "Riddle needs GCC 16 or Clang 22, and ${CMAKE_C_COMPILER} is version "
    "${CMAKE_C_COMPILER_VERSION}. Name a newer one in CC, and delete ${CMAKE_BINARY_DIR}; "
    "see docs/install.md.")
endif()

option(RIDDLE_PROGRAMS "Build the command-line tool" ${PROJECT_IS_TOP_LEVEL})
option(RIDDLE_CRYPTO "Build libriddle-crypto, which needs OpenSSL" ${RIDDLE_PROGRAMS})
option(RIDDLE_IO "Build libriddle-io, which needs the decompression libraries" ${RIDDLE_PROGRAMS})
option(RIDDLE_PYTHON "Build the Python package, as the tests of the programs also do" OFF)
option(RIDDLE_INSTALL "Have cmake --install install Riddle" ${PROJECT_IS_TOP_LEVEL})
option(RIDDLE_TESTS "Build the tests" OFF)
option(RIDDLE_BENCH "Build the benchmark programs" OFF)
option(RIDDLE_FUZZ "Build the fuzzers (needs clang)" OFF)
option(RIDDLE_WERROR "Make warnings errors" OFF)
set(RIDDLE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(RIDDLE_PROGRAMS)
  set(RIDDLE_CRYPTO ON)
  set(RIDDLE_IO ON)
endif()
if(RIDDLE_PROGRAMS AND RIDDLE_TESTS AND NOT RIDDLE_SANITIZE STREQUAL "thread")
  set(RIDDLE_PYTHON ON)
endif()
if(RIDDLE_PYTHON)
  set(RIDDLE_IO ON)
endif()

# Inside another project, that project sets these variables.
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${RIDDLE_WERROR}>:-Werror>)
# The plan of a compiled list must be identical on every processor.
add_compile_options(-ffp-contract=off)
# gcc would clear and copy a hundred bytes with `rep`, whose start-up costs a third of a short scan.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_compile_options(-mstringop-strategy=libcall)
endif()
if(RIDDLE_SANITIZE)
  add_compile_options(-fsanitize=${RIDDLE_SANITIZE} -fno-sanitize-recover=all -UNDEBUG)
  # Instrumented code compiles several times faster at -O1, and a report needs only line numbers.
  add_compile_options("$<$<NOT:$<CONFIG:Debug>>:-O1;-g1;-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=${RIDDLE_SANITIZE})
endif()

if(RIDDLE_INSTALL)
  include(GNUInstallDirs)
endif()
find_package(Threads REQUIRED)

add_subdirectory(lib)
if(RIDDLE_PROGRAMS)
  add_subdirectory(programs)
endif()
if(RIDDLE_PYTHON)
  add_subdirectory(python)
endif()
if(RIDDLE_INSTALL)
  include(cmake/Install.cmake)
endif()
if(RIDDLE_INSTALL AND RIDDLE_PROGRAMS AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
if(RIDDLE_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(RIDDLE_TESTS OR RIDDLE_FUZZ)
  add_subdirectory(tests/unit)
endif()
if(RIDDLE_BENCH)
  add_subdirectory(bench)
endif()
if(RIDDLE_FUZZ)
  add_subdirectory(fuzz)
endif()
