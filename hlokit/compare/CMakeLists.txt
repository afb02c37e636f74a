hlokit_library(compare USES arrays transforms)
