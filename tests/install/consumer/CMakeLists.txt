# A downstream project. It fetches Riddle from RIDDLE_URL, or else finds it installed.
# It keeps an older CMake's policies, as projects that already use Riddle do.
cmake_minimum_required(VERSION 3.21)
project(consumer VERSION 7 LANGUAGES C)

if(RIDDLE_URL)
  include(FetchContent)
  FetchContent_Declare(riddle GIT_REPOSITORY ${RIDDLE_URL} GIT_TAG main)
  set(RIDDLE_CRYPTO ON)
  set(RIDDLE_IO ON)
  FetchContent_MakeAvailable(riddle)
  set(plain_names libriddle libriddle_shared)
else()
  find_package(riddle 0.1 REQUIRED COMPONENTS crypto io)
endif()

function(add_consumer library source)
  string(REPLACE riddle:: "" name uses_${library})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

foreach(library riddle::riddle riddle::riddle_shared ${plain_names})
  add_consumer(${library} domain.c)
endforeach()
foreach(library riddle::crypto riddle::crypto_shared)
  add_consumer(${library} prime.c)
endforeach()
foreach(library riddle::io riddle::io_shared)
  add_consumer(${library} source.c)
endforeach()

install(TARGETS uses_riddle)
