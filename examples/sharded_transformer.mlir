module @jit_layer attributes {mhlo.num_partitions = 4 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["data"=2, "model"=2]> {stablehlo.mesh = {axes = [{name = "data", size = 2 : i64}, {name = "model", size = 2 : i64}]}}
  sdy.mesh @mesh_0 = <["data"=2, "model"=2]> {stablehlo.mesh = {axes = [{name = "data", size = 2 : i64}, {name = "model", size = 2 : i64}]}}
  func.func public @main(%arg0: tensor<4x16x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}, {}]>}, %arg1: tensor<64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}, %arg2: tensor<128x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>}, %arg3: tensor<64x4x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {}]>}, %arg4: tensor<64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}, %arg5: tensor<4x16x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}, {}]>}, %arg6: tensor<64x4x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {}]>}, %arg7: tensor<64x128xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg8: tensor<64x4x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {}]>}) -> (tensor<4x16x64xf32> {jax.result_info = "result", sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}, {}]>}) {
    %0 = stablehlo.multiply %arg0, %arg0 : tensor<4x16x64xf32>
    %1 = sdy.sharding_constraint %0 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.reduce(%1 init: %cst) applies stablehlo.add across dimensions = [2] : (tensor<4x16x64xf32>, tensor<f32>) -> tensor<4x16xf32>
    %3 = sdy.sharding_constraint %2 <@mesh, [{"data"}, {}]> : tensor<4x16xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<4x16xf32>) -> tensor<4x16x1xf32>
    %5 = sdy.sharding_constraint %4 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %cst_0 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x16x1xf32>
    %7 = sdy.sharding_constraint %6 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %8 = stablehlo.divide %5, %7 : tensor<4x16x1xf32>
    %9 = sdy.sharding_constraint %8 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %cst_1 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<4x16x1xf32>
    %11 = sdy.sharding_constraint %10 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %12 = stablehlo.add %9, %11 : tensor<4x16x1xf32>
    %13 = sdy.sharding_constraint %12 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %14 = stablehlo.rsqrt %13 : tensor<4x16x1xf32>
    %15 = sdy.sharding_constraint %14 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %16 = stablehlo.broadcast_in_dim %15, dims = [0, 1, 2] : (tensor<4x16x1xf32>) -> tensor<4x16x64xf32>
    %17 = sdy.sharding_constraint %16 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %18 = stablehlo.multiply %arg0, %17 : tensor<4x16x64xf32>
    %19 = sdy.sharding_constraint %18 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %20 = stablehlo.broadcast_in_dim %arg1, dims = [2] : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %21 = sdy.sharding_constraint %20 <@mesh, [{}, {}, {}]> : tensor<1x1x64xf32>
    %22 = stablehlo.broadcast_in_dim %21, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<4x16x64xf32>
    %23 = sdy.sharding_constraint %22 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %24 = stablehlo.multiply %19, %23 : tensor<4x16x64xf32>
    %25 = sdy.sharding_constraint %24 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %26 = stablehlo.dot_general %25, %arg6, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16x64xf32>, tensor<64x4x16xf32>) -> tensor<4x16x4x16xf32>
    %27 = sdy.sharding_constraint %26 <@mesh, [{"data"}, {}, {"model"}, {}]> : tensor<4x16x4x16xf32>
    %28 = stablehlo.dot_general %25, %arg3, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16x64xf32>, tensor<64x4x16xf32>) -> tensor<4x16x4x16xf32>
    %29 = sdy.sharding_constraint %28 <@mesh, [{"data"}, {}, {"model"}, {}]> : tensor<4x16x4x16xf32>
    %30 = stablehlo.dot_general %25, %arg8, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16x64xf32>, tensor<64x4x16xf32>) -> tensor<4x16x4x16xf32>
    %31 = sdy.sharding_constraint %30 <@mesh, [{"data"}, {}, {"model"}, {}]> : tensor<4x16x4x16xf32>
    %32 = stablehlo.dot_general %27, %29, batching_dims = [0, 2] x [0, 2], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<4x16x4x16xf32>, tensor<4x16x4x16xf32>) -> tensor<4x4x16x16xf32>
    %33 = sdy.sharding_constraint %32 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    %cst_2 = stablehlo.constant dense<2.500000e-01> : tensor<f32>
    %34 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<4x4x16x16xf32>
    %35 = sdy.sharding_constraint %34 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    %36 = stablehlo.multiply %33, %35 : tensor<4x4x16x16xf32>
    %37 = sdy.sharding_constraint %36 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    %38 = stablehlo.iota dim = 0 : tensor<16x16xi32>
    %39 = sdy.sharding_constraint %38 <@mesh, [{}, {}]> : tensor<16x16xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %40 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<16x16xi32>
    %41 = sdy.sharding_constraint %40 <@mesh, [{}, {}]> : tensor<16x16xi32>
    %42 = stablehlo.add %39, %41 : tensor<16x16xi32>
    %43 = sdy.sharding_constraint %42 <@mesh, [{}, {}]> : tensor<16x16xi32>
    %44 = stablehlo.iota dim = 1 : tensor<16x16xi32>
    %45 = sdy.sharding_constraint %44 <@mesh, [{}, {}]> : tensor<16x16xi32>
    %46 = stablehlo.compare GE, %43, %45, SIGNED : (tensor<16x16xi32>, tensor<16x16xi32>) -> tensor<16x16xi1>
    %cst_3 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %47 = call @_where(%46, %37, %cst_3) : (tensor<16x16xi1>, tensor<4x4x16x16xf32>, tensor<f32>) -> tensor<4x4x16x16xf32>
    %48 = sdy.sharding_constraint %47 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    %cst_4 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %49 = stablehlo.reduce(%48 init: %cst_4) applies stablehlo.maximum across dimensions = [3] : (tensor<4x4x16x16xf32>, tensor<f32>) -> tensor<4x4x16xf32>
    %50 = sdy.sharding_constraint %49 <@mesh, [{"data"}, {"model"}, {}]> : tensor<4x4x16xf32>
    %cst_5 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %51 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<4x4x16xf32>
    %52 = sdy.sharding_constraint %51 <@mesh, [{"data"}, {"model"}, {}]> : tensor<4x4x16xf32>
    %53 = stablehlo.maximum %52, %50 : tensor<4x4x16xf32>
    %54 = sdy.sharding_constraint %53 <@mesh, [{"data"}, {"model"}, {}]> : tensor<4x4x16xf32>
    %55 = stablehlo.broadcast_in_dim %54, dims = [0, 1, 2] : (tensor<4x4x16xf32>) -> tensor<4x4x16x1xf32>
    %56 = sdy.sharding_constraint %55 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x1xf32>
    %57 = stablehlo.broadcast_in_dim %56, dims = [0, 1, 2, 3] : (tensor<4x4x16x1xf32>) -> tensor<4x4x16x16xf32>
    %58 = sdy.sharding_constraint %57 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    %59 = stablehlo.subtract %48, %58 : tensor<4x4x16x16xf32>
    %60 = sdy.sharding_constraint %59 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    %61 = stablehlo.exponential %60 : tensor<4x4x16x16xf32>
    %62 = sdy.sharding_constraint %61 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %63 = stablehlo.reduce(%62 init: %cst_6) applies stablehlo.add across dimensions = [3] : (tensor<4x4x16x16xf32>, tensor<f32>) -> tensor<4x4x16xf32>
    %64 = sdy.sharding_constraint %63 <@mesh, [{"data"}, {"model"}, {}]> : tensor<4x4x16xf32>
    %65 = stablehlo.broadcast_in_dim %64, dims = [0, 1, 2] : (tensor<4x4x16xf32>) -> tensor<4x4x16x1xf32>
    %66 = sdy.sharding_constraint %65 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x1xf32>
    %67 = stablehlo.broadcast_in_dim %66, dims = [0, 1, 2, 3] : (tensor<4x4x16x1xf32>) -> tensor<4x4x16x16xf32>
    %68 = sdy.sharding_constraint %67 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    %69 = stablehlo.divide %62, %68 : tensor<4x4x16x16xf32>
    %70 = sdy.sharding_constraint %69 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    %71 = stablehlo.dot_general %31, %70, batching_dims = [0, 2] x [0, 1], contracting_dims = [1] x [3], precision = [DEFAULT, DEFAULT] : (tensor<4x16x4x16xf32>, tensor<4x4x16x16xf32>) -> tensor<4x4x16x16xf32>
    %72 = sdy.sharding_constraint %71 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    %73 = stablehlo.transpose %72, dims = [0, 3, 1, 2] : (tensor<4x4x16x16xf32>) -> tensor<4x16x4x16xf32>
    %74 = sdy.sharding_constraint %73 <@mesh, [{"data"}, {}, {"model"}, {}]> : tensor<4x16x4x16xf32>
    %75 = stablehlo.dot_general %74, %arg5, contracting_dims = [3, 2] x [1, 0], precision = [DEFAULT, DEFAULT] : (tensor<4x16x4x16xf32>, tensor<4x16x64xf32>) -> tensor<4x16x64xf32>
    %76 = sdy.sharding_constraint %75 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %77 = stablehlo.add %arg0, %76 : tensor<4x16x64xf32>
    %78 = sdy.sharding_constraint %77 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %79 = stablehlo.multiply %78, %78 : tensor<4x16x64xf32>
    %80 = sdy.sharding_constraint %79 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %81 = stablehlo.reduce(%80 init: %cst_7) applies stablehlo.add across dimensions = [2] : (tensor<4x16x64xf32>, tensor<f32>) -> tensor<4x16xf32>
    %82 = sdy.sharding_constraint %81 <@mesh, [{"data"}, {}]> : tensor<4x16xf32>
    %83 = stablehlo.broadcast_in_dim %82, dims = [0, 1] : (tensor<4x16xf32>) -> tensor<4x16x1xf32>
    %84 = sdy.sharding_constraint %83 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %cst_8 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %85 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<4x16x1xf32>
    %86 = sdy.sharding_constraint %85 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %87 = stablehlo.divide %84, %86 : tensor<4x16x1xf32>
    %88 = sdy.sharding_constraint %87 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %cst_9 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %89 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<4x16x1xf32>
    %90 = sdy.sharding_constraint %89 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %91 = stablehlo.add %88, %90 : tensor<4x16x1xf32>
    %92 = sdy.sharding_constraint %91 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %93 = stablehlo.rsqrt %92 : tensor<4x16x1xf32>
    %94 = sdy.sharding_constraint %93 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x1xf32>
    %95 = stablehlo.broadcast_in_dim %94, dims = [0, 1, 2] : (tensor<4x16x1xf32>) -> tensor<4x16x64xf32>
    %96 = sdy.sharding_constraint %95 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %97 = stablehlo.multiply %78, %96 : tensor<4x16x64xf32>
    %98 = sdy.sharding_constraint %97 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %99 = stablehlo.broadcast_in_dim %arg4, dims = [2] : (tensor<64xf32>) -> tensor<1x1x64xf32>
    %100 = sdy.sharding_constraint %99 <@mesh, [{}, {}, {}]> : tensor<1x1x64xf32>
    %101 = stablehlo.broadcast_in_dim %100, dims = [0, 1, 2] : (tensor<1x1x64xf32>) -> tensor<4x16x64xf32>
    %102 = sdy.sharding_constraint %101 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %103 = stablehlo.multiply %98, %102 : tensor<4x16x64xf32>
    %104 = sdy.sharding_constraint %103 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %105 = sdy.manual_computation(%104, %arg7, %arg2) in_shardings=[<@mesh, [{"data"}, {}, {}]>, <@mesh, [{}, {"model"}]>, <@mesh, [{"model"}, {}]>] out_shardings=[<@mesh, [{"data"}, {}, {}]>] manual_axes={"data", "model"} (%arg9: tensor<2x16x64xf32>, %arg10: tensor<64x64xf32>, %arg11: tensor<64x64xf32>) {
      %109 = stablehlo.dot_general %arg9, %arg10, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x64xf32>, tensor<64x64xf32>) -> tensor<2x16x64xf32>
      %cst_10 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
      %110 = stablehlo.convert %cst_10 : tensor<f32>
      %111 = stablehlo.broadcast_in_dim %110, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %112 = stablehlo.multiply %111, %109 : tensor<2x16x64xf32>
      %113 = stablehlo.negate %109 : tensor<2x16x64xf32>
      %cst_11 = stablehlo.constant dense<0.707106769> : tensor<f32>
      %114 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %115 = stablehlo.multiply %113, %114 : tensor<2x16x64xf32>
      %116 = stablehlo.abs %115 : tensor<2x16x64xf32>
      %cst_12 = stablehlo.constant dense<1.050000e+01> : tensor<f32>
      %117 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %118 = stablehlo.minimum %116, %117 : tensor<2x16x64xf32>
      %cst_13 = stablehlo.constant dense<4.915200e+04> : tensor<f32>
      %119 = stablehlo.convert %cst_13 : tensor<f32>
      %120 = stablehlo.broadcast_in_dim %119, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %121 = stablehlo.add %118, %120 : tensor<2x16x64xf32>
      %cst_14 = stablehlo.constant dense<4.915200e+04> : tensor<f32>
      %122 = stablehlo.convert %cst_14 : tensor<f32>
      %123 = stablehlo.broadcast_in_dim %122, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %124 = stablehlo.subtract %121, %123 : tensor<2x16x64xf32>
      %125 = stablehlo.subtract %118, %124 : tensor<2x16x64xf32>
      %126 = stablehlo.multiply %124, %124 : tensor<2x16x64xf32>
      %127 = stablehlo.add %118, %124 : tensor<2x16x64xf32>
      %128 = stablehlo.multiply %125, %127 : tensor<2x16x64xf32>
      %129 = stablehlo.negate %126 : tensor<2x16x64xf32>
      %130 = stablehlo.exponential %129 : tensor<2x16x64xf32>
      %131 = stablehlo.negate %128 : tensor<2x16x64xf32>
      %cst_15 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
      %cst_16 = stablehlo.constant dense<0.50005281> : tensor<f32>
      %cst_17 = stablehlo.constant dense<0.166673735> : tensor<f32>
      %132 = stablehlo.broadcast_in_dim %cst_17, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %133 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %134 = stablehlo.fma %132, %131, %133 : tensor<2x16x64xf32>
      %135 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %136 = stablehlo.fma %134, %131, %135 : tensor<2x16x64xf32>
      %137 = stablehlo.multiply %131, %136 : tensor<2x16x64xf32>
      %cst_18 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
      %138 = stablehlo.convert %cst_18 : tensor<f32>
      %139 = stablehlo.broadcast_in_dim %138, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %140 = stablehlo.add %118, %139 : tensor<2x16x64xf32>
      %cst_19 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
      %141 = stablehlo.broadcast_in_dim %cst_19, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %142 = stablehlo.divide %141, %140 : tensor<2x16x64xf32>
      %cst_20 = stablehlo.constant dense<0.564175904> : tensor<f32>
      %cst_21 = stablehlo.constant dense<1.12936091> : tensor<f32>
      %cst_22 = stablehlo.constant dense<1.94741154> : tensor<f32>
      %cst_23 = stablehlo.constant dense<3.21784306> : tensor<f32>
      %cst_24 = stablehlo.constant dense<-0.709048152> : tensor<f32>
      %cst_25 = stablehlo.constant dense<17.3069077> : tensor<f32>
      %cst_26 = stablehlo.constant dense<-61.3700523> : tensor<f32>
      %cst_27 = stablehlo.constant dense<71.7574615> : tensor<f32>
      %cst_28 = stablehlo.constant dense<-29.7377338> : tensor<f32>
      %143 = stablehlo.broadcast_in_dim %cst_28, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %144 = stablehlo.broadcast_in_dim %cst_27, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %145 = stablehlo.fma %143, %142, %144 : tensor<2x16x64xf32>
      %146 = stablehlo.broadcast_in_dim %cst_26, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %147 = stablehlo.fma %145, %142, %146 : tensor<2x16x64xf32>
      %148 = stablehlo.broadcast_in_dim %cst_25, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %149 = stablehlo.fma %147, %142, %148 : tensor<2x16x64xf32>
      %150 = stablehlo.broadcast_in_dim %cst_24, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %151 = stablehlo.fma %149, %142, %150 : tensor<2x16x64xf32>
      %152 = stablehlo.broadcast_in_dim %cst_23, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %153 = stablehlo.fma %151, %142, %152 : tensor<2x16x64xf32>
      %154 = stablehlo.broadcast_in_dim %cst_22, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %155 = stablehlo.fma %153, %142, %154 : tensor<2x16x64xf32>
      %156 = stablehlo.broadcast_in_dim %cst_21, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %157 = stablehlo.fma %155, %142, %156 : tensor<2x16x64xf32>
      %158 = stablehlo.broadcast_in_dim %cst_20, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %159 = stablehlo.fma %157, %142, %158 : tensor<2x16x64xf32>
      %160 = stablehlo.multiply %142, %159 : tensor<2x16x64xf32>
      %161 = stablehlo.multiply %160, %137 : tensor<2x16x64xf32>
      %162 = stablehlo.add %160, %161 : tensor<2x16x64xf32>
      %163 = stablehlo.multiply %130, %162 : tensor<2x16x64xf32>
      %cst_29 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %164 = stablehlo.convert %cst_29 : tensor<f32>
      %165 = stablehlo.broadcast_in_dim %164, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %166 = stablehlo.compare LT, %115, %165, FLOAT : (tensor<2x16x64xf32>, tensor<2x16x64xf32>) -> tensor<2x16x64xi1>
      %cst_30 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
      %167 = stablehlo.convert %cst_30 : tensor<f32>
      %168 = stablehlo.broadcast_in_dim %167, dims = [] : (tensor<f32>) -> tensor<2x16x64xf32>
      %169 = stablehlo.subtract %168, %163 : tensor<2x16x64xf32>
      %170 = stablehlo.select %166, %169, %163 : tensor<2x16x64xi1>, tensor<2x16x64xf32>
      %171 = stablehlo.multiply %112, %170 : tensor<2x16x64xf32>
      %172 = stablehlo.dot_general %171, %arg11, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x16x64xf32>, tensor<64x64xf32>) -> tensor<2x16x64xf32>
      %173 = "stablehlo.all_reduce"(%172) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @mesh_0, axes = [#stablehlo.axis_ref<name = "model">]>, use_global_device_ids}> ({
      ^bb0(%arg12: tensor<f32>, %arg13: tensor<f32>):
        %174 = stablehlo.add %arg12, %arg13 : tensor<f32>
        stablehlo.return %174 : tensor<f32>
      }) : (tensor<2x16x64xf32>) -> tensor<2x16x64xf32>
      sdy.return %173 : tensor<2x16x64xf32>
    } : (tensor<4x16x64xf32>, tensor<64x128xf32>, tensor<128x64xf32>) -> tensor<4x16x64xf32>
    %106 = sdy.sharding_constraint %105 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    %107 = stablehlo.add %78, %106 : tensor<4x16x64xf32>
    %108 = sdy.sharding_constraint %107 <@mesh, [{"data"}, {}, {}]> : tensor<4x16x64xf32>
    return %108 : tensor<4x16x64xf32>
  }
  func.func private @_where(%arg0: tensor<16x16xi1>, %arg1: tensor<4x4x16x16xf32>, %arg2: tensor<f32>) -> tensor<4x4x16x16xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [2, 3] : (tensor<16x16xi1>) -> tensor<4x4x16x16xi1>
    %2 = sdy.sharding_constraint %1 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xi1>
    %3 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<4x4x16x16xf32>
    %4 = sdy.sharding_constraint %3 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    %5 = stablehlo.select %2, %arg1, %4 : tensor<4x4x16x16xi1>, tensor<4x4x16x16xf32>
    %6 = sdy.sharding_constraint %5 <@mesh, [{"data"}, {"model"}, {}, {}]> : tensor<4x4x16x16xf32>
    return %6 : tensor<4x4x16x16xf32>
  }
}
