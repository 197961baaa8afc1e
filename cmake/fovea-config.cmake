# Read by find_package(fovea), which then offers the target fovea::fovea.
include(${CMAKE_CURRENT_LIST_DIR}/fovea-dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/fovea-targets.cmake)
