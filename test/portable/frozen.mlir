// RUN: hlokit-opt --mlir-print-debuginfo %S/inputs/sample.mlir -o %t
// RUN: hlokit-opt --mlir-print-debuginfo %S/inputs/sample.mlirbc | diff %t -
// RUN: hlokit-opt --mlir-print-debuginfo %S/inputs/sample.bytecode | diff %t -

// The same program for the same target always gives the same bytes.
// RUN: hlokit-translate --serialize --target=1.9.0 %S/inputs/sample.mlir | cmp %S/inputs/sample.mlirbc -

// RUN: hlokit-opt %S/inputs/newest.mlir -o %t.newest
// RUN: hlokit-opt %S/inputs/newest.mlirbc | diff %t.newest -
// RUN: hlokit-opt %S/inputs/newest.bytecode | diff %t.newest -
// RUN: hlokit-translate --serialize --target=1.27.0 %S/inputs/newest.mlirbc | cmp %S/inputs/newest.mlirbc -

// This is from --emit-bytecode of a release whose dot_general had fewer attributes.
// RUN: hlokit-opt %S/inputs/dot.bytecode | FileCheck %s
// CHECK: stablehlo.dot_general %arg0, %arg0, contracting_dims = [0] x [0], precision = [HIGH, DEFAULT] :
