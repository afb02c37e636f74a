# The profiles that ship are compiled in, as pairs of a name and a text.
file(GLOB profiles CONFIGURE_DEPENDS profiles/*.mlir)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
foreach(profile ${profiles})
  cmake_path(GET profile STEM name)
  file(READ ${profile} text)
  string(APPEND shipped "{\"${name}\", R\"mlir(${text})mlir\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${HLOKIT_GENERATED_DIR}/hlokit/backends/Shipped.inc
     CONTENT "@shipped@" @ONLY)

hlokit_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Generated)

hlokit_library(backends USES raising transforms)
