hlokit_library(compare USES arrays backends)
