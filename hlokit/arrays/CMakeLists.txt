hlokit_library(arrays USES interpreter support)

# For .npz files. The static library keeps the tools free of any dependency but zlib.
find_package(ZLIB REQUIRED)
find_library(HLOKIT_MINIZIP NAMES libminizip.a minizip REQUIRED)
find_path(HLOKIT_MINIZIP_HEADERS minizip/unzip.h REQUIRED)
target_include_directories(hlokit_arrays SYSTEM PRIVATE ${HLOKIT_MINIZIP_HEADERS})
target_link_libraries(hlokit_arrays PRIVATE ${HLOKIT_MINIZIP} ${ZLIB_LIBRARIES})
