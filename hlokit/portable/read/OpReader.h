#pragma once

#include "hlokit/portable/read/Container.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace hlokit::portable {

/// Builds the ops of a file, those of an artifact directly as StableHLO ops. They are not verified.
/// Null after a fault.
OwningOpRef<ModuleOp> readOps(const Container &container, Fault &fault);

} // namespace hlokit::portable
