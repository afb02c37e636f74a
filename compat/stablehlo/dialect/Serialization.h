#pragma once

#include "hlokit/io/Serialization.h"
