find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests may run as root in a container, side by side, and on more ranks than there are cores.
set(test_environment RC_PARAMS=seed=1 OPENBLAS_NUM_THREADS=1
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none)

function(fovea_test name ranks)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 PROCESSORS ${ranks} SKIP_RETURN_CODE 77
                       ENVIRONMENT "${test_environment}")
endfunction()

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC fovea_core fovea_settings GTest::gtest GTest::gmock rapidcheck)
target_include_directories(test_main PUBLIC .)
target_compile_definitions(test_main PUBLIC FOVEA_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(test_main PUBLIC -O0)

foreach(room ${fovea_rooms})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${room}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(test_${room} ${sources})
  target_link_libraries(test_${room} PRIVATE test_main fovea_${room})
  foreach(ranks 1 2 3)
    fovea_test(${room}_on_${ranks} ${ranks}
               ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:test_${room}>)
  endforeach()
endforeach()

if(FOVEA_PYTHON AND FOVEA_PROGRAM)
  file(GLOB modules CONFIGURE_DEPENDS python/test_*.py)
  foreach(module ${modules})
    cmake_path(GET module STEM name)
    fovea_test(python_${name} 1 ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
               FOVEA=$<TARGET_FILE:fovea_program>
               ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${module})
  endforeach()
endif()

fovea_test(layering 1 bash ${CMAKE_CURRENT_SOURCE_DIR}/layering.sh)

if(FOVEA_PROGRAM)
  file(GLOB scripts CONFIGURE_DEPENDS cli/*.sh)
  foreach(script ${scripts})
    cmake_path(GET script STEM name)
    fovea_test(cli_${name} 1 bash ${script} $<TARGET_FILE:fovea_program>)
  endforeach()

  file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp)
  foreach(example ${examples})
    cmake_path(GET example STEM name)
    add_executable(example_${name} ${example})
    set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
    target_link_libraries(example_${name} PRIVATE fovea::fovea)
    fovea_test(example_${name} 2 ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:example_${name}>)
  endforeach()

  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
  foreach(page ${pages})
    file(STRINGS ${page} blocks REGEX "^```sh$")
    if(NOT blocks)
      continue()
    endif()
    cmake_path(GET page STEM name)
    fovea_test(tutorial_${name} 1
               bash ${CMAKE_CURRENT_SOURCE_DIR}/tutorial.sh $<TARGET_FILE:fovea_program> ${page})
  endforeach()
endif()
