// Each line that is printed must be a line of this file, whichever way the program has travelled.
// RUN: grep -v '^ *//' %s | grep . > %t
// RUN: hlokit-opt %s | grep . | diff %t -
// RUN: hlokit-opt %s --mlir-print-op-generic | hlokit-opt | grep . | diff %t -
// RUN: hlokit-opt %s --emit-bytecode | hlokit-opt | grep . | diff %t -
// RUN: hlokit-translate --serialize %s | hlokit-opt | grep . | diff %t -
// RUN: hlokit-translate --serialize --target=0.9.0 %s | hlokit-opt | grep . | diff %t -
module {
  sdy.mesh @grid = <["row"=2, "col"=12]> {note = "kept"}
  sdy.mesh @pair = <["x\22y"=2]>
  sdy.mesh @swapped = <["x\22y"=2], device_ids=[1, 0]>
  sdy.mesh @third = <[], device_ids=[2]>
  sdy.mesh @later = <[]>
  func.func @placement(%arg0: tensor<24x24xf32> {sdy.sharding = #sdy.sharding<@grid, [{"row", ?}p3, {?}p5000000], replicated={"col":(1)2, "col":(6)2}>}, %arg1: !stablehlo.token) -> (tensor<24x24xf32> {sdy.sharding = #sdy.sharding<mesh<["z"=3]>, [{}, {"z"}]>}) {
    %0 = sdy.func_data_flow_edge %arg0 : tensor<24x24xf32>
    %1 = sdy.sharding_constraint %0 <@grid, [{"col":(2)3, "row"}, {}]> : tensor<24x24xf32>
    %2 = sdy.reshard %1 <@third, []> : tensor<24x24xf32>
    sdy.sharding_group %2 group_id=7 : tensor<24x24xf32>
    %3 = sdy.propagation_barrier %2 allowed_direction=FORWARD : tensor<24x24xf32>
    %4 = sdy.constant {sdy.sharding = #sdy.sharding_per_value<[<@later, [{?}]>]>} dense<[true, false, true]> : tensor<3xi1>
    %5 = sdy.constant() {value = dense<5> : tensor<i8>} : () -> tensor<!quant.uniform<i8:f32, 2.000000e+00>>
    %6 = stablehlo.optimization_barrier %3 : tensor<24x24xf32>
    %7 = sdy.data_flow_edge %6 sharding=<@grid, [{}, {"col"}]> : tensor<24x24xf32>
    %8 = sdy.sharding_constraint %arg1 <@grid, []> : !stablehlo.token
    stablehlo.custom_call @log(%8) {has_side_effect = true, sdy.sharding = #sdy.sharding_per_value<[<@third, []>]>} : (!stablehlo.token) -> ()
    %9 = stablehlo.abs %7 {sdy.propagation_edges = #sdy.propagation_edges<[{step-2 = [{"col" = operand-0 -> [result-0]}]}]>} : tensor<24x24xf32>
    return %9 : tensor<24x24xf32>
  }
  func.func @rules(%arg0: tensor<6x5xf32>, %arg1: tensor<f32>) {
    %0 = stablehlo.custom_call @f(%arg0, %arg1) {sdy.sharding_rule = #sdy.op_sharding_rule<([ij, k], [])->([j, i]) {i=2, j=3, k=5} reduction={k} need_replication={i} permutation={j} blocked_propagation={i, k}, custom>} : (tensor<6x5xf32>, tensor<f32>) -> tensor<3x2xf32>
    %1 = stablehlo.abs %arg1 {far = #sdy.op_sharding_rule<([zz_1, z_12i])->([])>, sdy.sharding_rule = #sdy.op_sharding_rule<([])->([])>} : tensor<f32>
    return
  }
  func.func @computations(%arg0: tensor<24x?xf32>) -> tensor<24x?xf32> {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@grid, [{"row", "col"}, {}]>] out_shardings=[<@grid, [{"row", ?}, {?}]>] manual_axes={"row"} (%arg1: tensor<12x?xf32>) {
      %1 = sdy.named_computation<"inner">(%arg1) out_shardings=[<@grid, [{"col"}, {}]>] (%arg2: tensor<12x?xf32>) {
        %2 = stablehlo.abs %arg2 : tensor<12x?xf32>
        sdy.return %2 : tensor<12x?xf32>
      } : (tensor<12x?xf32>) -> tensor<12x?xf32>
      sdy.manual_computation() in_shardings=[] out_shardings=[] manual_axes={} () {
        sdy.return
      } : () -> ()
      sdy.return %1 : tensor<12x?xf32>
    } {note = 1 : i32} : (tensor<24x?xf32>) -> tensor<24x?xf32>
    return %0 : tensor<24x?xf32>
  }
  func.func @collectives(%arg0: tensor<24x24xf32>) {
    %0 = sdy.all_slice [{"row"}, {"col"}] %arg0 out_sharding=<@grid, [{"row"}, {"col"}]> : tensor<24x24xf32>
    %1 = sdy.all_gather [{}, {"col":(2)6}] %0 out_sharding=<@grid, [{"row"}, {"col":(1)2}]> : tensor<24x24xf32>
    %2 = sdy.collective_permute %1 out_sharding=<@grid, [{"col":(1)2}, {"row"}]> : tensor<24x24xf32>
    %3 = sdy.all_to_all [{"row"}: 1->0] %2 out_sharding=<@grid, [{"col":(1)2, "row"}, {}]> : tensor<24x24xf32>
    %4 = sdy.sharded_to_unreduced [{"row"}, {}] %3 out_sharding=<@grid, [{"col":(1)2}, {}], unreduced={"row"}> : tensor<24x24xf32>
    %5 = sdy.replicated_to_unreduced {"col":(2)6} %4 out_sharding=<@grid, [{"col":(1)2}, {}], unreduced={"row", "col":(2)6}> : tensor<24x24xf32>
    %6 = sdy.reduce_scatter [{"col":(2)6}, {}] %5 out_sharding=<@grid, [{"col"}, {}], unreduced={"row"}> : tensor<24x24xf32>
    %7 = sdy.all_reduce {"row"} %6 out_sharding=<@grid, [{"col"}, {}]> : tensor<24x24xf32>
    return
  }
  func.func @extremes(%arg0: tensor<2xf32> {sdy.sharding = #sdy.sharding<@grid, [{}], unreduced=max{"row"}>}) {
    %0 = sdy.all_reduce max {"row"} %arg0 out_sharding=<@grid, [{}]> : tensor<2xf32>
    return
  }
}
