func.func @acme.square(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.multiply %x, %x : tensor<3xf32>
  return %0 : tensor<3xf32>
}

func.func @acme.squared_relu(%x: tensor<3xf32>) -> tensor<3xf32>
    attributes {hlokit.attributes = {power = 2}, hlokit.version = 3} {
  %zero = stablehlo.constant dense<0.0> : tensor<3xf32>
  %0 = stablehlo.maximum %x, %zero : tensor<3xf32>
  %1 = stablehlo.multiply %0, %0 : tensor<3xf32>
  return %1 : tensor<3xf32>
}
