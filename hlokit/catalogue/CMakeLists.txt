hlokit_library(catalogue USES rewrite)
