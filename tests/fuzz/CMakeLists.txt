# A project of its own, since it needs Clang and instruments the library: see jobs/fuzz.sh.
cmake_minimum_required(VERSION 3.22)
project(fovea_fuzz LANGUAGES C CXX)

add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_subdirectory(../.. fovea EXCLUDE_FROM_ALL)

add_executable(readers_fuzz readers_fuzz.cpp)
target_link_libraries(readers_fuzz PRIVATE fovea_io)
target_include_directories(readers_fuzz PRIVATE ../../src)
target_link_options(readers_fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
