hlokit_library(portable USES ir support)
