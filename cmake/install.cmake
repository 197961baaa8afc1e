# cmake --install and CPack: the library with its CMake package, the program, and the manual.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fovea)
list(TRANSFORM fovea_rooms PREPEND fovea_ OUTPUT_VARIABLE room_targets)
install(TARGETS fovea fovea_base ${room_targets} EXPORT fovea-targets)
install(EXPORT fovea-targets NAMESPACE fovea:: DESTINATION ${package_folder})
install(DIRECTORY include/fovea TYPE INCLUDE)
write_basic_package_version_file(fovea-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/fovea-config.cmake cmake/fovea-dependencies.cmake
              ${PROJECT_BINARY_DIR}/fovea-config-version.cmake DESTINATION ${package_folder})

if(FOVEA_PROGRAM)
  add_custom_command(OUTPUT fovea.1 fovea.bash DEPENDS fovea_program
                     COMMAND fovea_program --manual man > fovea.1
                     COMMAND fovea_program --manual bash > fovea.bash)
  add_custom_target(fovea_manual ALL DEPENDS fovea.1 fovea.bash)
  install(TARGETS fovea_program)
  install(FILES ${PROJECT_BINARY_DIR}/fovea.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/fovea.bash RENAME fovea
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(PROGRAMS jobs/large-match.sh jobs/ensemble.sh jobs/strong-scaling.sh jobs/weak-scaling.sh
          jobs/one-host.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/fovea/jobs)
  install(FILES jobs/common.sh jobs/scaling-common.sh
          DESTINATION ${CMAKE_INSTALL_DATADIR}/fovea/jobs)
  install(DIRECTORY docs TYPE DOC)
  install(FILES README.md TYPE DOC OPTIONAL)
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The fovea maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot")
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS pkg-config libpetsc-real-dev libhwy-dev libfmt-dev
       libcsv-dev zlib1g-dev libarchive-dev libexpat1-dev libpng-dev)
include(CPack)
