hlokit_library(raising USES composite interpreter portable)
