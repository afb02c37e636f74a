#pragma once

#include "hlokit/chlo/Ops.h"
