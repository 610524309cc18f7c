# test_NAME.c is a test program; the other sources are support code, which the fuzzers share.
file(GLOB support CONFIGURE_DEPENDS *.c)
list(FILTER support EXCLUDE REGEX "/test_[^/]*$")
add_library(riddle_test_support STATIC ${support})
target_include_directories(riddle_test_support PUBLIC .)
target_compile_definitions(riddle_test_support PUBLIC SAMPLES="${PROJECT_SOURCE_DIR}/tests/samples")
target_link_libraries(riddle_test_support PUBLIC riddle_internal)
if(NOT RIDDLE_TESTS)
  return()
endif()

find_library(CMOCKA_LIBRARY cmocka REQUIRED)

# Emulation is slow, and every 64-bit Arm processor has NEON.
if(CMAKE_CROSSCOMPILING_EMULATOR AND "neon" IN_LIST RIDDLE_KERNELS)
  set(RIDDLE_KERNELS neon)
endif()

# A test program in one of these directories also links that library.
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(component crypto io)
  if(TARGET libriddle_${component})
    file(GLOB ${component}_tests CONFIGURE_DEPENDS ${component}/test_*.c)
    list(APPEND tests ${${component}_tests})
  endif()
endforeach()

foreach(source ${tests})
  cmake_path(GET source STEM target)
  string(REGEX REPLACE "^test_" "" name ${target})
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE riddle_test_support ${CMOCKA_LIBRARY})
  if(source IN_LIST io_tests)
    target_link_libraries(${target} PRIVATE libriddle_io)
  elseif(source IN_LIST crypto_tests)
    find_package(OpenSSL 3 REQUIRED)
    target_link_libraries(${target} PRIVATE libriddle_crypto OpenSSL::Crypto)
  endif()

  # ThreadSanitizer is slow, and can find nothing in a test that starts no thread.
  file(STRINGS ${source} uses_threads REGEX "pthread_create|threads =")
  file(STRINGS ${source} uses_kernels REGEX "skip_unless_kernel")
  if(RIDDLE_SANITIZE STREQUAL "thread" AND NOT uses_threads)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  elseif(NOT uses_kernels OR RIDDLE_SANITIZE STREQUAL "thread")
    add_test(NAME ${name} COMMAND ${target})
  else()
    foreach(kernel ${RIDDLE_KERNELS})
      add_test(NAME ${name}.${kernel} COMMAND ${target})
      set_tests_properties(${name}.${kernel} PROPERTIES
        ENVIRONMENT RIDDLE_KERNEL=${kernel} SKIP_RETURN_CODE 77)
    endforeach()
  endif()
endforeach()
