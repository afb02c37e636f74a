#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/JSON.h"

// Meshes and shardings, as people and scripts read them.

namespace hlokit {

/// The sharding among the attributes of an argument or a result, in either form. Empty if none.
std::string shardingText(mlir::DictionaryAttr attributes);

/// The meshes, and how many values inside functions have each sharding. Nothing if there are none.
void printPlacements(mlir::ModuleOp module, llvm::raw_ostream &os);

/// The same, as the keys `meshes` and `shardings` of an object.
void writePlacements(mlir::ModuleOp module, llvm::json::OStream &json);

} // namespace hlokit
