# A project of your own that uses fovea: an installed one, or one fetched from a git repository.
#
#     cmake -B build -DCMAKE_PREFIX_PATH=PREFIX      or      cmake -B build -DFOVEA_URL=URL
cmake_minimum_required(VERSION 3.22)
project(match_files LANGUAGES CXX)

if(FOVEA_URL)
  include(FetchContent)
  FetchContent_Declare(fovea GIT_REPOSITORY ${FOVEA_URL} GIT_TAG main)
  FetchContent_MakeAvailable(fovea)
else()
  find_package(fovea 0.1 REQUIRED)
endif()

add_executable(match_files match_files.cpp)
target_link_libraries(match_files PRIVATE fovea::fovea)
