hlokit_library(rewrite USES analysis)
