// RUN: not hlokit-translate --interpret --split-input-file %s 2>&1 | FileCheck %s

func.func @main() {
  // CHECK: :[[@LINE+1]]:8: error: 'stablehlo.custom_call' op has no kernel for the target 'nowhere'
  %0 = stablehlo.custom_call @nowhere() : () -> tensor<f32>
  return
}

// -----

func.func @main(){
  %c = arith.constant 1.0 : f32
  // CHECK: :8: error: 'arith.remf' op is not supported by the interpreter
  %0 = arith.remf %c, %c : f32
  return
}

// -----

func.func @main() {
  %c = stablehlo.constant dense<1.0> : tensor<1000000000000000xf32>
  // CHECK: :8: error: 'stablehlo.concatenate' op needs 8000000000000000 bytes {{.*}} memory limit
  %0 = stablehlo.concatenate %c, %c, dim = 0
      : (tensor<1000000000000000xf32>, tensor<1000000000000000xf32>) -> tensor<2000000000000000xf32>
  return
}

// -----

func.func @main() {
  // CHECK: :3: error: 'func.call' op exceeds the limit of 1000 on the depth of calls
  call @main() : () -> ()
  return
}

// -----

func.func private @elsewhere()
func.func @main() {
  // CHECK: :3: error: 'func.call' op needs the body of @elsewhere
  call @elsewhere() : () -> ()
  return
}

// -----

// CHECK: error: needs a function @main or a single function to run, but has 2 functions
func.func @one() { return }
func.func @two() { return }

// -----

func.func @main() {
  // CHECK: :8: error: 'stablehlo.constant' op needs the data of the resource '__elided__'
  %0 = stablehlo.constant dense_resource<__elided__> : tensor<4xf32>
  return
}

// -----

func.func @main() {
  %size = stablehlo.constant dense<3> : tensor<1xi32>
  %0 = stablehlo.dynamic_iota %size, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  // CHECK: :8: error: 'stablehlo.slice' op is invalid for the shapes that it is run on
  %1 = stablehlo.slice %0 [0:4] : (tensor<?xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main() {
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %two = stablehlo.add %one, %one : tensor<1xi32>
  // CHECK: :8: error: 'stablehlo.dynamic_iota' op result 0 is float32[2], but must be float32[5]
  %0 = stablehlo.dynamic_iota %two, dim = 0 : (tensor<1xi32>) -> tensor<5xf32>
  return
}

// -----

func.func @main() {
  %x = stablehlo.iota dim = 0 : tensor<6xf32>
  %two = stablehlo.constant dense<2> : tensor<2xi32>
  %sizes = stablehlo.add %two, %two : tensor<2xi32>
  // CHECK: :8: error: 'stablehlo.dynamic_reshape' op cannot reshape [6] to [4, 4]
  %0 = stablehlo.dynamic_reshape %x, %sizes : (tensor<6xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @main() {
  %false = stablehlo.constant dense<false> : tensor<i1>
  %size = stablehlo.constant dense<7> : tensor<i32>
  // CHECK: :3: error: 'stablehlo.custom_call' op failed: 7 is odd, {1} {stays}
  stablehlo.custom_call @shape_assertion(%false, %size)
      {error_message = "{0} is odd, {1} {stays}", has_side_effect = true} : (tensor<i1>, tensor<i32>) -> ()
  return
}

// -----

func.func private @inner() {
  stablehlo.custom_call @nowhere() : () -> ()
  return
}
func.func @main() {
  // CHECK: has no kernel for the target 'nowhere'
  // CHECK-NEXT: :3: note: called from here
  call @inner() : () -> ()
  return
}
