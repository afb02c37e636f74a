hlokit_library(portable USES ir sdy support)
