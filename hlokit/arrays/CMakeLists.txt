hlokit_library(arrays USES interpreter support)

# For .npz files. The shared libarchive would load a dozen more libraries at each start, and is not
# on every system. The static one needs only the codecs of ZIP, which are.
find_library(HLOKIT_ARCHIVE NAMES libarchive.a archive NAMES_PER_DIR HINTS $ENV{CONDA_PREFIX}/lib REQUIRED)
find_path(HLOKIT_ARCHIVE_INCLUDE archive.h HINTS $ENV{CONDA_PREFIX}/include REQUIRED)
target_include_directories(hlokit_arrays SYSTEM PRIVATE ${HLOKIT_ARCHIVE_INCLUDE})
target_link_libraries(hlokit_arrays PRIVATE ${HLOKIT_ARCHIVE})
if(HLOKIT_ARCHIVE MATCHES "\\.a$")
  target_link_libraries(hlokit_arrays PRIVATE z bz2 lzma zstd nettle)
  # This drops its other formats, and with them their need for libxml2.
  target_link_options(hlokit_arrays INTERFACE LINKER:--gc-sections)
endif()
