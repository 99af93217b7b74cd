# What `cmake --install` puts in place. The component `program` is the binary and its documents;
# `library` is the archive, its header, a CMake package and a pkg-config file.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS zetasketch-udf COMPONENT program)
install(FILES LICENSE docs/install.md TYPE DOC COMPONENT program)
install(FILES udf-config/zetasketch_function.xml udf-config/hll_count.sql
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zetasketch-udf COMPONENT program)

# An archive that was built on musl is of no use to other programs.
if(ZS_STATIC)
  include(cmake/Package.cmake)
  return()
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/zetasketch)
install(TARGETS zetasketch EXPORT zetasketch COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/zetasketch TYPE INCLUDE COMPONENT library)
install(EXPORT zetasketch NAMESPACE zetasketch:: FILE zetasketch-config.cmake
        DESTINATION ${package_dir} COMPONENT library)
# The major version is the product's, and a program that asks for 1 still builds.
write_basic_package_version_file(zetasketch-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/zetasketch-config-version.cmake
        DESTINATION ${package_dir} COMPONENT library)

# Relative to the .pc file, so that it holds under any --prefix.
file(RELATIVE_PATH pc_to_headers
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/zetasketch.pc.in zetasketch.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/zetasketch.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)
