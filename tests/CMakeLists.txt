find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC fovea_core fovea_settings GTest::gtest GTest::gmock rapidcheck)
target_include_directories(test_main PUBLIC .)
target_compile_options(test_main PUBLIC -O0)

foreach(room ${fovea_rooms})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${room}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(test_${room} ${sources})
  target_link_libraries(test_${room} PRIVATE test_main fovea_${room})
  foreach(ranks 1 2 3)
    add_test(NAME ${room}_on_${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} --oversubscribe $<TARGET_FILE:test_${room}>)
    set_tests_properties(${room}_on_${ranks} PROPERTIES TIMEOUT 600 PROCESSORS ${ranks}
                         ENVIRONMENT "RC_PARAMS=seed=1")
  endforeach()
endforeach()
