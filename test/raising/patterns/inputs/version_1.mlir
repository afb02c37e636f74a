// A file of patterns as the first release read them. Never change it.
func.func @squared_relu(%x: tensor<3xf32>) -> tensor<3xf32>
    attributes {hlokit.name = "acme.squared_relu", hlokit.attributes = {power = 2}, hlokit.version = 3} {
  %zero = stablehlo.constant dense<0.0> : tensor<3xf32>
  %0 = stablehlo.maximum %x, %zero : tensor<3xf32>
  %1 = stablehlo.multiply %0, %0 : tensor<3xf32>
  return %1 : tensor<3xf32>
}

func.func @main(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %0 = call @gate(%x) : (tensor<3xf32>) -> tensor<3xf32>
  %1 = stablehlo.tanh %0 : tensor<3xf32>
  %2 = stablehlo.multiply %1, %w : tensor<3xf32>
  return %2 : tensor<3xf32>
}

func.func private @gate(%x: tensor<3xf32>) -> tensor<3xf32> {
  %one = stablehlo.constant dense<1.0> : tensor<3xf32>
  %0 = stablehlo.negate %x : tensor<3xf32>
  %1 = stablehlo.exponential %0 : tensor<3xf32>
  %2 = stablehlo.add %one, %1 : tensor<3xf32>
  %3 = stablehlo.divide %one, %2 : tensor<3xf32>
  %4 = stablehlo.multiply %x, %3 : tensor<3xf32>
  return %4 : tensor<3xf32>
}
