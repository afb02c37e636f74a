// RUN: head -c 400 %S/inputs/sample.mlirbc > %t.mlirbc
// RUN: not hlokit-translate --deserialize %t.mlirbc 2>&1 | FileCheck %s --check-prefix=ARTIFACT
// RUN: not hlokit-opt %t.mlirbc 2>&1 | FileCheck %s --check-prefix=ARTIFACT
// RUN: not hlokit info %t.mlirbc 2>&1 | FileCheck %s --check-prefix=ARTIFACT
// ARTIFACT: .mlirbc{{.*}}error: this artifact is damaged: {{.*}} cut short

// RUN: head -c 400 %S/inputs/sample.bytecode > %t.bytecode
// RUN: not hlokit-opt %t.bytecode 2>&1 | FileCheck %s --check-prefix=BYTECODE
// BYTECODE: .bytecode{{.*}}error: this MLIR bytecode is damaged{{.*}} cut short
