#pragma once

#include "hlokit/ir/Ops.h"
