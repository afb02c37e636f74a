// MLIR's own passes lose no sharding and no frontend attribute.

// RUN: hlokit-opt %s --canonicalize | FileCheck %s
// RUN: hlokit-opt %s --cse | FileCheck %s
// RUN: hlokit-opt %s --sccp --inline | FileCheck %s

!t = tensor<2xf32>

// CHECK-LABEL: @constants
// CHECK-DAG: %[[PLAIN:.*]] = stablehlo.constant dense<1.0
// CHECK-DAG: %[[SHARDED:.*]] = stablehlo.constant {mhlo.sharding = "{replicated}"} dense<1.0
// CHECK-DAG: %[[TAGGED:.*]] = stablehlo.constant {mhlo.frontend_attributes = {a = "b"}} dense<1.0
// CHECK-DAG: %[[CHLO:.*]] = chlo.constant {mhlo.sharding = "{replicated}"} dense<1.0
// CHECK-DAG: %[[SUM:.*]] = stablehlo.add %[[SHARDED]], %[[SHARDED]]
// CHECK: return %[[PLAIN]], %[[SHARDED]], %[[TAGGED]], %[[CHLO]], %[[SUM]]
func.func @constants() -> (!t, !t, !t, !t, !t, !t) {
  %plain = stablehlo.constant dense<1.0> : !t
  %sharded = stablehlo.constant {mhlo.sharding = "{replicated}"} dense<1.0> : !t
  %again = stablehlo.constant {mhlo.sharding = "{replicated}"} dense<1.0> : !t
  %tagged = stablehlo.constant {mhlo.frontend_attributes = {a = "b"}} dense<1.0> : !t
  %other = chlo.constant dense<1.0> : !t
  %chlo = chlo.constant {mhlo.sharding = "{replicated}"} dense<1.0> : !t
  %sum = stablehlo.add %sharded, %again : !t
  return %plain, %sharded, %tagged, %chlo, %sum, %other : !t, !t, !t, !t, !t, !t
}

// CHECK-LABEL: @branch
// CHECK: }) {mhlo.sharding = "{replicated}"}
func.func @branch(%x: !t, %y: !t) -> !t {
  %index = stablehlo.constant dense<0> : tensor<i32>
  %0 = "stablehlo.case"(%index) ({ stablehlo.return %x : !t }, { stablehlo.return %y : !t })
      {mhlo.sharding = "{replicated}"} : (tensor<i32>) -> !t
  return %0 : !t
}
