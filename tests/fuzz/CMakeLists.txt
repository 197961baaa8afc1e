# A project of its own, since it needs Clang and instruments the library: see jobs/fuzz.sh.
cmake_minimum_required(VERSION 3.22)
project(fovea_fuzz LANGUAGES C CXX)

add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_subdirectory(../.. fovea EXCLUDE_FROM_ALL)

# Of the upper rooms only the readers are built, which saves most of the time.
file(GLOB series_sources ../../src/learning/series/*.cpp)
set(upper_sources learning/model/model_file.cpp learning/network.cpp learning/scheme.cpp
    cli/arguments.cpp cli/config.cpp cli/options.cpp cli/spelling.cpp)
list(TRANSFORM upper_sources PREPEND ../../src/)
find_package(Boost REQUIRED CONFIG COMPONENTS program_options)

add_executable(readers_fuzz readers_fuzz.cpp ${series_sources} ${upper_sources})
set_target_properties(readers_fuzz PROPERTIES UNITY_BUILD OFF)
target_link_libraries(readers_fuzz PRIVATE fovea_io fovea_run fovea_settings Boost::program_options)
target_link_options(readers_fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
