if(NOT RIDDLE_PROGRAMS)
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py compat/test_*.py)
list(FILTER scripts EXCLUDE REGEX "/test_page[^/]*$") # `./dev test page` runs them, with a browser
if(RIDDLE_SANITIZE OR CMAKE_C_FLAGS_DEBUG MATCHES "--coverage")
  # These inspect the object files, or link the libraries without the instrumentation's runtime.
  list(FILTER scripts EXCLUDE REGEX "/(compat/[^/]*|test_architecture.py)$")
endif()
if(RIDDLE_SANITIZE STREQUAL "thread")
  list(FILTER scripts INCLUDE REGEX "/test_([^/]*threads|serve|pcap_reading)[^/]*$")
endif()

# `./dev test python` runs the tests of the package that need more than pytest.
if(RIDDLE_PYTHON)
  add_test(NAME python COMMAND Python3::Interpreter -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/python/core)
  set(environment RIDDLE=$<TARGET_FILE:riddle> RIDDLE_SANITIZE=${RIDDLE_SANITIZE}
    PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  if(RIDDLE_SANITIZE MATCHES "address")
    # The interpreter is not instrumented, and does not free its own memory at exit.
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
      OUTPUT_VARIABLE asan_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND environment LD_PRELOAD=${asan_runtime} PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0)
  endif()
  set_tests_properties(python PROPERTIES ENVIRONMENT "${environment}")
endif()

foreach(script ${scripts})
  string(REGEX REPLACE "^.*/([^/]+)/test_([^/]+)\\.py$" "\\1.\\2" name ${script})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m pytest ${script})
  # CTest starts the tests of highest cost first, so that no core is idle at the end.
  set(cost 1)
  if(name MATCHES "against_gnu")
    set(cost 100)
  elseif(name MATCHES "threads|limits|serve|pull")
    set(cost 10)
  endif()
  set_tests_properties(${name} PROPERTIES COST ${cost}
    ENVIRONMENT "RIDDLE=$<TARGET_FILE:riddle>;RIDDLE_SANITIZE=${RIDDLE_SANITIZE}")
endforeach()
