module {
  func.func @main(%arg0: tensor<2x2xbf16>, %arg1: tensor<i64>, %arg2: tensor<2xf32>, %arg3: tensor<1x2xf32>) -> (tensor<1x2xf32>, tensor<i64>) {
    %c = stablehlo.constant dense<1> : tensor<i64>
    %0 = stablehlo.add %arg1, %c : tensor<i64>
    %1 = stablehlo.convert %arg0 : (tensor<2x2xbf16>) -> tensor<2x2xf32>
    %2 = stablehlo.dot_general %arg3, %1, contracting_dims = [1] x [0] : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
    %3 = stablehlo.convert %0 : (tensor<i64>) -> tensor<f32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %5 = stablehlo.multiply %arg2, %4 : tensor<2xf32>
    %6 = stablehlo.broadcast_in_dim %5, dims = [1] : (tensor<2xf32>) -> tensor<1x2xf32>
    %7 = stablehlo.add %2, %6 : tensor<1x2xf32>
    return %7, %0 : tensor<1x2xf32>, tensor<i64>
  }
}
