# The micro-kernels that kernels/Products.cpp calls are no part of BLIS's API, and took other
# arguments before 0.9.0. Its headers do not say which version they are of, so the library is asked.
if(NOT HLOKIT_BLIS_ASKED STREQUAL HLOKIT_BLIS)
  try_run(status compiled SOURCE_FROM_CONTENT BlisVersion.c [[
      #include <stdio.h>
      const char *bli_info_get_version_str(void);
      int main(void) { return fputs(bli_info_get_version_str(), stdout) < 0; }
    ]] NO_CACHE LINK_LIBRARIES ${HLOKIT_BLIS} m Threads::Threads RUN_OUTPUT_VARIABLE version)
  if(NOT version VERSION_GREATER_EQUAL 0.9.0 OR version VERSION_GREATER_EQUAL 3)
    message(FATAL_ERROR "hlokit calls the micro-kernels of BLIS 0.9.0 to 2.x, but ${HLOKIT_BLIS} is "
            "of version '${version}'. Set HLOKIT_BLIS and HLOKIT_BLIS_INCLUDE to another.")
  endif()
  set(HLOKIT_BLIS_ASKED ${HLOKIT_BLIS} CACHE INTERNAL "")
endif()
