// RUN: not hlokit-translate --interpret --split-input-file %s 2>&1 | FileCheck %s

func.func @waits() {
  %id = stablehlo.replica_id : tensor<ui32>
  // CHECK: :8: error: {{.*}} is in a deadlock: process 0 waits for process 1
  %0 = "stablehlo.cross-replica-sum"(%id) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<ui32>) -> tensor<ui32>
  return
}
func.func @leaves() {
  return
}
func.func @main() {
  "interpreter.run_parallel"() {programs = [[@waits], [@leaves]]} : () -> ()
  return
}

// -----

func.func @listens() {
  %token = stablehlo.after_all : !stablehlo.token
  // CHECK: :10: error: 'stablehlo.recv' op is in a deadlock: process {{.}} waits for data on channel 7
  %0:2 = "stablehlo.recv"(%token) {channel_handle = #stablehlo.channel_handle<handle = 7, type = 1>}
      : (!stablehlo.token) -> (tensor<i32>, !stablehlo.token)
  return
}
func.func @main() {
  "interpreter.run_parallel"() {programs = [[@listens, @listens, @listens]]} : () -> ()
  return
}

// -----

// The error is that of the process that failed, and not of the one that waited for it.
func.func @process() {
  %id = stablehlo.replica_id : tensor<ui32>
  // CHECK: :3: error: 'check.expect_eq_const' op
  check.expect_eq_const %id, dense<0> : tensor<ui32>
  %0 = "stablehlo.cross-replica-sum"(%id) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<ui32>) -> tensor<ui32>
  return
}
func.func @main() {
  "interpreter.run_parallel"() {programs = [[@process], [@process]]} : () -> ()
  return
}

// -----

func.func @sum(%x: tensor<?xi32>) {
  // CHECK: :8: error: {{.*}} has an operand of int32[{{.}}], but of int32[{{.}}] in process
  %0 = "stablehlo.cross-replica-sum"(%x) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<?xi32>) -> tensor<?xi32>
  return
}
func.func @main() {
  %a = stablehlo.constant dense<1> : tensor<2xi32>
  %b = stablehlo.constant dense<1> : tensor<3xi32>
  "interpreter.run_parallel"(%a, %b) {programs = [[@sum], [@sum]]} : (tensor<2xi32>, tensor<3xi32>) -> ()
  return
}

// -----

func.func @main() {
  %id = stablehlo.replica_id : tensor<ui32>
  // CHECK: :8: error: {{.*}} names replica 1, but the grid has only 1
  %0 = "stablehlo.cross-replica-sum"(%id) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<ui32>) -> tensor<ui32>
  return
}
