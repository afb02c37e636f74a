hlokit_library(inspect USES transforms)
