#pragma once

#include "hlokit/ir/Attributes.h"
#include "hlokit/ir/DecompositionRef.h"
#include "hlokit/ir/Rules.h"
#include "hlokit/ir/Traits.h"
#include "hlokit/ir/Types.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

#include "hlokit/ir/Dialect.h.inc"

#define GET_OP_CLASSES
#include "hlokit/ir/BatchNorm.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Contraction.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Convolution.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Linalg.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Shapes.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Slicing.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Elementwise.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Sources.h.inc"
// The ops with regions refer to the return op, which is among these.
#define GET_OP_CLASSES
#include "hlokit/ir/ControlFlow.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Calls.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Collectives.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Indexing.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Reductions.h.inc"
#define GET_OP_CLASSES
#include "hlokit/ir/Transfers.h.inc"
