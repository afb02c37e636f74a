#pragma once

#include "hlokit/composite/Passes.h"
#include "hlokit/io/Registration.h"
#include "hlokit/transforms/Passes.h"
