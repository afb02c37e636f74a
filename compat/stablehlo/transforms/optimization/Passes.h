#pragma once

#include "hlokit/io/Registration.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
