# `cmake --install` gives the tools and the package for find_package(hlokit). The component `wheel`
# is what a Python wheel holds instead.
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

if(SKBUILD)
  set(wheel COMPONENT wheel EXCLUDE_FROM_ALL)
  install(TARGETS _core LIBRARY DESTINATION hlokit ${wheel})
  # A wheel cannot hold links, and a launcher in Python would take longer than most runs.
  install(TARGETS hlokit_tool DESTINATION ${SKBUILD_SCRIPTS_DIR} ${wheel})
  foreach(name hlokit-opt hlokit-translate)
    install(PROGRAMS ${SKBUILD_SCRIPTS_DIR}/hlokit DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME ${name}
      ${wheel})
  endforeach()

  set(notices ${SKBUILD_METADATA_DIR}/licenses)
  file(GLOB nanobind_notice ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
  install(FILES ${nanobind_notice} DESTINATION ${notices} RENAME nanobind ${wheel})
  install(FILES ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_growth_policy.h
    DESTINATION ${notices} RENAME robin_map ${wheel})
  # A library that did not come from Debian has no text here, and is only named in NOTICE.
  foreach(package llvm-22 libblis-serial libflatbuffers libkissfft liblapack libarchive)
    string(REGEX REPLACE "^lib|-.*" "" name ${package})
    install(FILES /usr/share/doc/${package}-dev/copyright DESTINATION ${notices} RENAME ${name}
      OPTIONAL ${wheel})
  endforeach()
endif()
