cmake_minimum_required(VERSION 3.22)
project(fovea VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Neural dynamics with a window of attention")

option(FOVEA_PROGRAM "Build the fovea program" ${PROJECT_IS_TOP_LEVEL})
option(FOVEA_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(FOVEA_PYTHON "Build the Python package" OFF)
option(FOVEA_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
# The rooms also go into shared objects. Hidden symbols keep their calls direct there.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

include(GNUInstallDirs)
include(cmake/fovea-dependencies.cmake)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(date REQUIRED)
find_package(FastFloat REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(Boost REQUIRED CONFIG)
find_library(LIBCSV csv REQUIRED)
find_library(LIBICONV iconv)  # Where there is one, as in conda, its header hides the C library's.

# What fovea's own sources are compiled with. None of it reaches a user's code.
add_library(fovea_settings INTERFACE)
target_include_directories(fovea_settings INTERFACE include src)
target_compile_definitions(fovea_settings INTERFACE FOVEA_VERSION="${PROJECT_VERSION}"
                           $<$<VERSION_GREATER_EQUAL:${fmt_VERSION},12>:FMT_DEPRECATED_HEAVY_CORE>)
target_compile_options(fovea_settings INTERFACE -Wall -Wextra -Wno-missing-field-initializers
                       -fno-math-errno $<$<BOOL:${FOVEA_WERROR}>:-Werror>)
# A parent project without a build type would otherwise get a solver ten times as slow.
target_compile_options(fovea_settings INTERFACE "$<$<CONFIG:>:-O3;-DNDEBUG>")
target_link_libraries(fovea_settings INTERFACE nlohmann_json::nlohmann_json Eigen3::Eigen
                      FastFloat::fast_float tsl::robin_map date::date)
target_include_directories(fovea_settings SYSTEM INTERFACE
                           $<TARGET_PROPERTY:Boost::headers,INTERFACE_INCLUDE_DIRECTORIES>)

# What the public headers and the static libraries need.
add_library(fovea_base INTERFACE)
target_include_directories(fovea_base INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(fovea_base INTERFACE cxx_std_20)
target_link_libraries(fovea_base INTERFACE PkgConfig::PETSC MPI::MPI_CXX PkgConfig::HIGHWAY
                      fmt::fmt ZLIB::ZLIB LibArchive::LibArchive EXPAT::EXPAT PNG::PNG
                      ${LIBCSV} $<$<BOOL:${LIBICONV}>:${LIBICONV}>)

# Highway includes a file with run-time dispatch into itself, so it cannot be joined with others.
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS src/*_simd.cpp)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# One static library a room, which links only the rooms below it.
function(fovea_room room)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${room}/*.cpp)
  add_library(fovea_${room} STATIC ${sources})
  target_link_libraries(fovea_${room} PUBLIC ${ARGN} PRIVATE $<BUILD_INTERFACE:fovea_settings>)
  set(fovea_rooms ${fovea_rooms} ${room} PARENT_SCOPE)
endfunction()

fovea_room(core fovea_base)
fovea_room(io fovea_core)
fovea_room(run fovea_core)
fovea_room(attention fovea_io fovea_run)
fovea_room(dynamics fovea_io fovea_run)
fovea_room(matching fovea_attention fovea_dynamics)
fovea_room(energy fovea_attention fovea_dynamics)
fovea_room(learning fovea_attention fovea_dynamics)
add_library(fovea INTERFACE)
add_library(fovea::fovea ALIAS fovea)
target_link_libraries(fovea INTERFACE fovea_matching fovea_energy fovea_learning)

if(FOVEA_PROGRAM OR FOVEA_PYTHON)
  find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
  find_package(Threads REQUIRED)
  file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
  list(FILTER cli_sources EXCLUDE REGEX "/main.cpp$")
  # Objects, since a command enters itself in the table and no archive member would be asked for.
  add_library(fovea_commands OBJECT ${cli_sources})
  target_link_libraries(fovea_commands PUBLIC fovea fovea_settings Boost::program_options
                        Threads::Threads)
endif()

if(FOVEA_PROGRAM)
  add_executable(fovea_program src/cli/main.cpp)
  set_target_properties(fovea_program PROPERTIES OUTPUT_NAME fovea INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_libraries(fovea_program PRIVATE fovea_commands)
endif()

if(FOVEA_PYTHON)
  include(cmake/python.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/install.cmake)
  add_executable(bench_library EXCLUDE_FROM_ALL jobs/bench/library.cpp)
  target_link_libraries(bench_library PRIVATE fovea::fovea)
endif()

if(FOVEA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
