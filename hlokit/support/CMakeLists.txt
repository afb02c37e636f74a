hlokit_library(support)
