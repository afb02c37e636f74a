hlokit_library(analysis USES chlo ir kernels sdy)
