find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
# Without NOMINSIZE and PROTECT_STACK, the flags would differ from the precompiled header's.
# STABLE_ABI holds only for a wheel, and from Python 3.12 on.
nanobind_add_module(_core STABLE_ABI NOMINSIZE PROTECT_STACK NOSTRIP NB_SUPPRESS_WARNINGS
  NB_DOMAIN hlokit ${sources})
target_link_libraries(_core PRIVATE hlokit_io)
hlokit_precompile(_core)

# jaxlib brings its own MLIR into the same process, so only the entry point may be visible.
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: PyInit__core; local: *; };\n")
target_link_options(_core PRIVATE LINKER:--version-script=${exports})

if(NOT SKBUILD)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/hlokit)
endif()
