# Defines hlokit::mlir: the headers and static libraries of the packaged MLIR 22.
# MLIR's own targets would pull in the whole of libLLVM.so, so the archives are named directly.
find_package(MLIR QUIET CONFIG
  HINTS $ENV{MLIR_DIR} $ENV{CONDA_PREFIX} ${HLOKIT_BUILT_WITH_MLIR} /usr/lib/llvm-22)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "hlokit needs MLIR 22. On Debian, run scripts/install_packages.sh of its "
          "source tree. Elsewhere, install mlir=22 and llvmdev=22 from conda-forge, or set MLIR_DIR.")
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "hlokit needs MLIR 22, but ${MLIR_DIR} holds version ${LLVM_VERSION}")
endif()
find_package(Threads REQUIRED)

if(NOT TARGET hlokit::mlir)
  # The linker takes only the members that are used, so naming every archive costs no size.
  file(GLOB hlokit_archives "${LLVM_LIBRARY_DIR}/libMLIR*.a")
  list(FILTER hlokit_archives EXCLUDE REGEX
       "libMLIR(.*Test|.*LLVM|CAPI|Tblgen|TableGen|Mlir|Register|Lsp|.*SPIRV)[^/]*$")
  foreach(name Support Demangle Remarks BitstreamReader TargetParser)
    list(APPEND hlokit_archives "${LLVM_LIBRARY_DIR}/libLLVM${name}.a")
  endforeach()
  list(JOIN hlokit_archives "," hlokit_archives)

  add_library(hlokit::mlir INTERFACE IMPORTED GLOBAL)
  target_include_directories(hlokit::mlir INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  target_link_libraries(hlokit::mlir INTERFACE
    "$<LINK_GROUP:RESCAN,${hlokit_archives}>" Threads::Threads ${CMAKE_DL_LIBS})
endif()
