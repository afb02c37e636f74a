// RUN: hlokit-opt %s --stablehlo-convert-to-signless | FileCheck %s

!u = tensor<3xui8>

// CHECK-LABEL: @casts_go(%arg0: tuple<tensor<3xi8>>) -> tensor<3xi8>
// CHECK-NEXT: arith.constant
// CHECK-NEXT: stablehlo.constant dense<[0, 1, -1]> : tensor<3xi8>
// CHECK-NEXT: get_tuple_element
// CHECK-NEXT: stablehlo.add
// CHECK-NEXT: stablehlo.xor {{.*}}mhlo.sharding
// CHECK-NEXT: return
func.func @casts_go(%t: tuple<!u>) -> !u {
  %0 = arith.constant dense<2> : tensor<3xi8>
  %1 = builtin.unrealized_conversion_cast %0 : tensor<3xi8> to !u
  %2 = stablehlo.constant dense<[0, 1, 255]> : !u
  %3 = stablehlo.get_tuple_element %t[0] : (tuple<!u>) -> !u
  %4 = stablehlo.add %1, %2 : !u
  %5 = stablehlo.xor %3, %4 {mhlo.sharding = "{replicated}"} : !u
  return %5 : !u
}

// CHECK-LABEL: @order(%arg0: tensor<3xui8>) -> tensor<3xui8>
func.func private @order(%x: !u) -> !u {
  // CHECK-NEXT: bitcast_convert %arg0 : (tensor<3xui8>) -> tensor<3xi8>
  // CHECK-NEXT: stablehlo.not {{.*}} tensor<3xi8>
  // CHECK-NEXT: bitcast_convert {{.*}} -> tensor<3xui8>
  %0 = stablehlo.not %x : !u
  return %0 : !u
}

// Only a back end knows what a custom call does with its types.
// CHECK-LABEL: @opaque(%arg0: tensor<3xi8>) -> (tensor<3xi8>, tensor<i32>)
// CHECK-NEXT: bitcast_convert %arg0
// CHECK-NEXT: custom_call @sort({{.*}} : (tensor<3xui8>) -> tuple<tensor<3xui8>>
// CHECK: custom_call @Sharding({{.*}} : (tensor<3xi8>) -> tensor<3xi8>
// CHECK-NEXT: replica_id : tensor<ui32>
// CHECK-NEXT: bitcast_convert
func.func @opaque(%x: !u) -> (!u, tensor<ui32>) {
  %0 = stablehlo.custom_call @sort(%x) {called_computations = [@order]} : (!u) -> tuple<!u>
  %1 = stablehlo.get_tuple_element %0[0] : (tuple<!u>) -> !u
  %2 = stablehlo.custom_call @Sharding(%1) {mhlo.sharding = "{replicated}"} : (!u) -> !u
  %3 = stablehlo.replica_id : tensor<ui32>
  return %2, %3 : !u, tensor<ui32>
}

// A kernel for the name would read the new types as signed.
// CHECK-LABEL: @named
// CHECK-NEXT: call @same(%arg0) : (tensor<3xi8>) -> tensor<3xi8>
func.func @named(%x: !u) -> !u {
  %0 = stablehlo.composite "acme.sort" %x {decomposition = @same} : (!u) -> !u
  return %0 : !u
}
func.func private @same(%x: !u) -> !u { return %x : !u }

// CHECK-LABEL: @weights
// CHECK-NEXT: dense_resource<w> : tensor<3xi8>
func.func @weights() -> !u {
  %0 = stablehlo.constant dense_resource<w> : !u
  return %0 : !u
}
{-# dialect_resources: { builtin: { w: "0x010000000102FF" } } #-}
