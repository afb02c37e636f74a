#pragma once

#include "hlokit/ir/Ops.h"

#include "hlokit/interpreter/CheckDialect.h.inc"
#include "hlokit/interpreter/InterpreterDialect.h.inc"

#define GET_OP_CLASSES
#include "hlokit/interpreter/CheckOps.h.inc"
#define GET_OP_CLASSES
#include "hlokit/interpreter/InterpreterOps.h.inc"
