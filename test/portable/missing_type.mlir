// RUN: not hlokit-opt %s 2>&1 | FileCheck %s --check-prefixes=CHECK,TEXT
// RUN: not hlokit info %S/inputs/missing_type.mlirbc 2>&1 | FileCheck %s

// TEXT: missing_type.mlir:[[@LINE+2]]:29:
// CHECK: error: this program uses the type f8E5M3FNU of StableHLO 1.25, which MLIR 22 cannot hold
func.func private @f(tensor<2xf8E5M3FNU>)
