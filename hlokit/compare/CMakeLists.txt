hlokit_library(compare USES arrays composite portable)
