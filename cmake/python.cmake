# The package fovea. The build leaves it importable in python/, and pip installs it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
set(FOVEA_LAUNCHER ${MPIEXEC_EXECUTABLE} CACHE STRING
    "What starts the Python package's workers; a relative path starts at the package")

set(package ${PROJECT_BINARY_DIR}/python/fovea)
file(GLOB module_sources CONFIGURE_DEPENDS src/python/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN fovea ${module_sources})
# nanobind needs a later robin-map than Debian's, and brings it.
target_include_directories(nanobind-static SYSTEM BEFORE PRIVATE ${NB_DIR}/ext/robin_map/include)
target_link_libraries(_core PRIVATE fovea_commands)
target_compile_definitions(_core PRIVATE FOVEA_LAUNCHER="${FOVEA_LAUNCHER}")
# A static PETSc inside must not stand in for that of petsc4py.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL,--as-needed)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH_USE_LINK_PATH ON)

file(MAKE_DIRECTORY ${package})
file(GLOB package_files CONFIGURE_DEPENDS src/python/fovea/*.* jobs/one-host.sh)
foreach(file ${package_files})
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _core DESTINATION fovea)
  install(FILES jobs/one-host.sh DESTINATION fovea)
endif()
