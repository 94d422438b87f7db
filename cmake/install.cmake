# What `cmake --install` gives, and the Debian package of the same.

include(CMakePackageConfigHelpers)
set(package lib/cmake/skysharp)
set(models share/skysharp/models)

install(TARGETS skysharp DESTINATION bin)
foreach(layer core math nn sky prepare methods measure psf shear process io models library)
  install(TARGETS skysharp_${layer} EXPORT skysharp-targets DESTINATION lib)
endforeach()
install(DIRECTORY include/ DESTINATION include)
install(DIRECTORY config examples jobs models DESTINATION share/skysharp USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs DESTINATION share/doc/skysharp)
install(FILES CHANGELOG.md LICENSE DESTINATION share/doc/skysharp)

configure_package_config_file(cmake/skysharp-config.cmake.in skysharp-config.cmake
  INSTALL_DESTINATION ${package} PATH_VARS models)
write_basic_package_version_file(skysharp-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT skysharp-targets NAMESPACE skysharp:: DESTINATION ${package})
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/skysharp-config.cmake
  ${PROJECT_BINARY_DIR}/skysharp-config-version.cmake DESTINATION ${package})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The skysharp authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only a program that uses the library needs the packages that built it.
file(STRINGS tools/debian-packages packages REGEX "^[a-z]")
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
include(CPack)
