# `cmake --install` gives the tools and the package for find_package(hlokit).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(hlokit_all INTERFACE)
target_link_libraries(hlokit_all INTERFACE hlokit_io)
target_include_directories(hlokit_all INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/compat> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(hlokit_all PROPERTIES EXPORT_NAME hlokit)
add_library(hlokit::hlokit ALIAS hlokit_all)

install(TARGETS hlokit_all hlokit_headers EXPORT hlokit)
foreach(folder ${HLOKIT_FOLDERS})
  install(TARGETS hlokit_${folder} EXPORT hlokit)
endforeach()
install(DIRECTORY compat/stablehlo TYPE INCLUDE)
# Which headers are included is only known once they have been generated.
configure_file(cmake/InstallHeaders.cmake.in InstallHeaders.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/InstallHeaders.cmake)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/hlokit)
configure_file(cmake/hlokitConfig.cmake.in hlokitConfig.cmake @ONLY)
write_basic_package_version_file(hlokitConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT hlokit NAMESPACE hlokit:: FILE Targets.cmake DESTINATION ${package})
install(FILES cmake/Mlir.cmake ${PROJECT_BINARY_DIR}/hlokitConfig.cmake
  ${PROJECT_BINARY_DIR}/hlokitConfigVersion.cmake DESTINATION ${package})

install(TARGETS hlokit_tool)
install(FILES ${PROJECT_BINARY_DIR}/bin/hlokit-opt ${PROJECT_BINARY_DIR}/bin/hlokit-translate
  TYPE BIN)

# What another build finds here through HLOKIT_BORROW.
list(TRANSFORM HLOKIT_FOLDERS PREPEND hlokit_ OUTPUT_VARIABLE libraries)
export(TARGETS ${libraries} hlokit_headers hlokit_tool NAMESPACE built:: FILE BuiltTargets.cmake)
