// RUN: hlokit-opt %s --chlo-legalize-to-stablehlo --split-input-file --verify-diagnostics | FileCheck %s

!q = !quant.uniform<i8:f32, 2.0>
!bounded =  tensor<?xf32, #stablehlo.bounds<8>>

// CHECK-LABEL: @narrow_floats_are_widened
// CHECK-NEXT: %[[WIDE:.*]] = stablehlo.convert %arg0 : (tensor<2xbf16>) -> tensor<2xf32>
// CHECK-NEXT: %[[ONE:.*]] = stablehlo.constant dense<1.0
// CHECK-NEXT: %[[ANGLE:.*]] = stablehlo.atan2 %[[WIDE]], %[[ONE]]
// CHECK-NEXT: stablehlo.convert %[[ANGLE]] : (tensor<2xf32>) -> tensor<2xbf16>
func.func @narrow_floats_are_widened(%x: tensor<2xbf16>) -> tensor<2xbf16> {
  %0 = chlo.atan %x : tensor<2xbf16> -> tensor<2xbf16>
  return %0 : tensor<2xbf16>
}

// CHECK-LABEL: @quantized_result_keeps_its_scale
// CHECK: stablehlo.add {{.*}} -> tensor<2x!quant.uniform<i8:f32, 4.0
func.func @quantized_result_keeps_its_scale(%x: tensor<2x!q>, %y: tensor<!q>) -> tensor<2x!quant.uniform<i8:f32, 4.0>> {
  %0 = chlo.broadcast_add %x, %y : (tensor<2x!q>, tensor<!q>) -> tensor<2x!quant.uniform<i8:f32, 4.0>>
  return %0 : tensor<2x!quant.uniform<i8:f32, 4.0>>
}

// CHECK-LABEL: @unused_sizes_are_not_read
// CHECK-NEXT: stablehlo.multiply %arg0, %arg0
// CHECK-NEXT: return
func.func @unused_sizes_are_not_read(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = chlo.square %x : tensor<?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @bounded_sizes_need_no_shape_operand
// CHECK: stablehlo.constant dense<0x7F800000> : tensor<8xf32>
// CHECK-NEXT: stablehlo.set_dimension_size
func.func @bounded_sizes_need_no_shape_operand(%x: !bounded) {
  %0 = chlo.is_pos_inf %x : !bounded -> tensor<?xi1, #stablehlo.bounds<8>>
  stablehlo.custom_call @use(%0) : (tensor<?xi1, #stablehlo.bounds<8>>) -> ()
  return
}

// -----

func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error@+1 {{cannot be lowered for the unranked}}
  %0 = chlo.erf %x : tensor<*xf32> -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @complex_bessel(%x: tensor<complex<f32>>) -> tensor<complex<f32>> {
  // expected-error@+1 {{cannot be lowered for complex numbers}}
  %0 = chlo.bessel_i1e %x : tensor<complex<f32>> -> tensor<complex<f32>>
  return %0 : tensor<complex<f32>>
}
