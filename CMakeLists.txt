cmake_minimum_required(VERSION 3.22)
project(fovea VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Neural dynamics with a window of attention")

option(FOVEA_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(FOVEA_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc)
pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy libhwy-contrib)
find_package(Boost REQUIRED COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(EXPAT REQUIRED)
find_package(PNG REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_library(LIBCSV csv REQUIRED)

# What every source file is compiled with.
add_library(fovea_settings INTERFACE)
target_include_directories(fovea_settings INTERFACE include src)
target_compile_definitions(fovea_settings INTERFACE FOVEA_VERSION="${PROJECT_VERSION}")
target_compile_options(fovea_settings INTERFACE -Wall -Wextra -Wno-missing-field-initializers
                       -fno-math-errno $<$<BOOL:${FOVEA_WERROR}>:-Werror>)
target_link_libraries(fovea_settings INTERFACE PkgConfig::PETSC MPI::MPI_CXX PkgConfig::HIGHWAY
                      fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB EXPAT::EXPAT PNG::PNG
                      Eigen3::Eigen ${LIBCSV})

# One static library a room, which links only the rooms below it.
function(fovea_room room)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${room}/*.cpp)
  if(sources)
    add_library(fovea_${room} STATIC ${sources})
    target_link_libraries(fovea_${room} PUBLIC fovea_settings ${ARGN})
  else()
    add_library(fovea_${room} INTERFACE)
    target_link_libraries(fovea_${room} INTERFACE fovea_settings ${ARGN})
  endif()
endfunction()

fovea_room(core)
fovea_room(io fovea_core)
fovea_room(run fovea_core)
fovea_room(attention fovea_io fovea_run)
fovea_room(dynamics fovea_io fovea_run)
fovea_room(matching fovea_attention fovea_dynamics)
fovea_room(energy fovea_attention fovea_dynamics)
fovea_room(learning fovea_attention fovea_dynamics)
add_library(fovea INTERFACE)
target_link_libraries(fovea INTERFACE fovea_matching fovea_energy fovea_learning)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
if(cli_sources)
  add_executable(fovea_program ${cli_sources})
  set_target_properties(fovea_program PROPERTIES OUTPUT_NAME fovea)
  target_link_libraries(fovea_program PRIVATE fovea Boost::program_options)
endif()

if(FOVEA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
