#pragma once

#include "hlokit/io/Registration.h"
