# The install component `wheel`: what a Python wheel holds.
set(wheel COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS _core LIBRARY DESTINATION hlokit ${wheel})
# A wheel cannot hold links, and a launcher in Python would take longer than most runs.
foreach(name hlokit hlokit-opt hlokit-translate)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${CMAKE_STRIP}]]
    [[$<TARGET_FILE:hlokit_tool>]] -o [[${SKBUILD_SCRIPTS_DIR}/${name}]])" ${wheel})
endforeach()

set(notices ${SKBUILD_METADATA_DIR}/licenses)
file(GLOB nanobind_notice ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_notice} DESTINATION ${notices} RENAME nanobind ${wheel})
install(FILES ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_growth_policy.h
  DESTINATION ${notices} RENAME robin_map ${wheel})
# A library that did not come from Debian has no text here, and is only named in NOTICE.
foreach(package llvm-22 libflatbuffers liblapack libarchive)
  string(REGEX REPLACE "^lib|-.*" "" name ${package})
  install(FILES /usr/share/doc/${package}-dev/copyright DESTINATION ${notices} RENAME ${name}
    OPTIONAL ${wheel})
endforeach()
