// RUN: hlokit-opt --mlir-print-debuginfo %S/inputs/sample.mlir -o %t
// RUN: hlokit-opt --mlir-print-debuginfo %S/inputs/sample.mlirbc | diff %t -
// RUN: hlokit-opt --mlir-print-debuginfo %S/inputs/sample.bytecode | diff %t -

// The same program for the same target always gives the same bytes.
// RUN: hlokit-translate --serialize --target=1.9.0 %S/inputs/sample.mlir | cmp %S/inputs/sample.mlirbc -
