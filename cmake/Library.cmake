if(HLOKIT_BORROW)
  set(HLOKIT_GENERATED_DIR ${HLOKIT_BORROW}/generated)
else()
  set(HLOKIT_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
endif()
find_program(HLOKIT_TABLEGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

add_library(hlokit_headers INTERFACE)
target_compile_features(hlokit_headers INTERFACE cxx_std_20)
target_include_directories(hlokit_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_include_directories(hlokit_headers SYSTEM INTERFACE
  $<BUILD_INTERFACE:${HLOKIT_GENERATED_DIR}>)

add_custom_target(hlokit_generated)

# hlokit_tablegen(FILE.td OUTPUT flags...) generates OUTPUT, included by this folder's path.
function(hlokit_tablegen source output)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(path ${HLOKIT_GENERATED_DIR}/${folder}/${output})
  file(MAKE_DIRECTORY ${HLOKIT_GENERATED_DIR}/${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${path}
    COMMAND ${HLOKIT_TABLEGEN} ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR} --write-if-changed
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${path} -d ${path}.d
    DEPENDS ${source} DEPFILE ${path}.d COMMENT "Generating ${folder}/${output}")
  string(MAKE_C_IDENTIFIER ${folder}/${output} target)
  add_custom_target(${target} DEPENDS ${path})
  add_dependencies(hlokit_generated ${target})
endfunction()

# Generates the op classes of FAMILY.td. Their definitions get a source file of their own, since
# they dominate compile time; it is appended to the list named `sources`.
function(hlokit_op_family family namespace sources)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  hlokit_tablegen(${family}.td ${family}.h.inc -gen-op-decls)
  hlokit_tablegen(${family}.td ${family}.cpp.inc -gen-op-defs)
  set(path ${HLOKIT_GENERATED_DIR}/${folder}/${family}Ops.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/OpFamily.cpp.in ${path} @ONLY)
  set(${sources} ${${sources}} ${path} PARENT_SCOPE)
endfunction()

# Every target that includes MLIR shares one precompiled header.
add_library(hlokit_precompiled OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
target_link_libraries(hlokit_precompiled PRIVATE hlokit_headers hlokit::mlir)
target_precompile_headers(hlokit_precompiled PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
add_dependencies(hlokit_precompiled hlokit_generated)

function(hlokit_precompile target)
  # An executable is compiled as -fPIE by default, which does not match the header's -fPIC.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
  target_precompile_headers(${target} REUSE_FROM hlokit_precompiled)
  add_dependencies(${target} hlokit_generated)
endfunction()

# hlokit_library(NAME [USES folder...] [SOURCES generated...]) builds every source file below this
# folder as hlokit_NAME.
function(hlokit_library name)
  cmake_parse_arguments(arg "" "" "USES;SOURCES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(hlokit_${name} STATIC ${sources} ${arg_SOURCES})
  list(TRANSFORM arg_USES PREPEND hlokit_)
  target_link_libraries(hlokit_${name} PUBLIC ${arg_USES} hlokit_headers hlokit::mlir)
  hlokit_precompile(hlokit_${name})
  # With CMAKE_UNITY_BUILD, each folder or subfolder is one unit, as it is for clang-tidy.
  set_target_properties(hlokit_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
