#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TensorEncoding.h"

#include "hlokit/ir/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "hlokit/ir/Attributes.h.inc"
