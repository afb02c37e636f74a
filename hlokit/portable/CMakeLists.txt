hlokit_library(portable USES ir sdy support)

find_path(HLOKIT_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h HINTS $ENV{CONDA_PREFIX}/include REQUIRED)
target_include_directories(hlokit_portable SYSTEM PRIVATE ${HLOKIT_FLATBUFFERS_INCLUDE})
