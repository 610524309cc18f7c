# Compiles the kernel sources once for each instruction set that the target may have.
# lib/base/kernel.c checks for the same features at run time.
set(RIDDLE_KERNELS portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND RIDDLE_KERNELS avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND RIDDLE_KERNELS neon)
endif()

set(RIDDLE_FLAGS_avx2 -mavx2 -mbmi -mbmi2 -mpopcnt)
set(RIDDLE_FLAGS_avx512 ${RIDDLE_FLAGS_avx2} -mavx512bw -mavx512vl -mavx512dq -mavx512vbmi
    -mavx512vbmi2 -mavx512vpopcntdq)

# Adds sources of the current directory to `library` and `library`_shared.
# It compiles *_kernel.c once for each instruction set.
function(riddle_add_sources library)
  set(kernel_sources ${ARGN})
  list(FILTER kernel_sources INCLUDE REGEX "_kernel\\.c$")
  list(FILTER ARGN EXCLUDE REGEX "_kernel\\.c$")
  target_sources(${library}_objects PRIVATE ${ARGN})
  if(NOT kernel_sources)
    return()
  endif()
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME directory)
  foreach(kernel ${RIDDLE_KERNELS})
    set(target riddle_${directory}_${kernel})
    string(TOUPPER ${kernel} upper)
    riddle_add_objects(${target} ${kernel_sources})
    target_compile_definitions(${target} PRIVATE RIDDLE_SIMD_${upper})
    target_compile_options(${target} PRIVATE ${RIDDLE_FLAGS_${kernel}})
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${target}>)
    target_sources(${library}_shared PRIVATE $<TARGET_OBJECTS:${target}>)
  endforeach()
endfunction()
