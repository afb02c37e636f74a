// A model with a submodule, each between boundary markers as a framework leaves them.
// `hlokit-opt --hlokit-build-composites` makes abc.Model, whose decomposition holds abc.SubModule.
func.func @main(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %model_x = stablehlo.custom_call @xla_mark_tensor(%x) {
    backend_config = "{\"name\": \"abc.Model\", \"pos\": 0, \"id\": \"0\", \"is_input\": true}"
  } : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %model_y = stablehlo.custom_call @xla_mark_tensor(%y) {
    backend_config = "{\"name\": \"abc.Model\", \"pos\": 1, \"id\": \"0\", \"is_input\": true}"
  } : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %sum = stablehlo.add %model_x, %model_y : tensor<2x3xf32>

  %sub_x = stablehlo.custom_call @xla_mark_tensor(%sum) {
    backend_config = "{\"name\": \"abc.SubModule\", \"pos\": 0, \"id\": \"0\", \"is_input\": true}"
  } : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %scale = stablehlo.constant dense<0.25> : tensor<2x3xf32>
  %scaled = stablehlo.multiply %sub_x, %scale : tensor<2x3xf32>
  %gate = stablehlo.tanh %scaled : tensor<2x3xf32>
  %sub_out = stablehlo.custom_call @xla_mark_tensor(%gate) {
    backend_config = "{\"name\": \"abc.SubModule\", \"pos\": 0, \"id\": \"0\", \"is_input\": false, \"attr\": {\"scale\": 0.25}}"
  } : (tensor<2x3xf32>) -> tensor<2x3xf32>

  %gated = stablehlo.multiply %sub_out, %model_y : tensor<2x3xf32>
  %model_out = stablehlo.custom_call @xla_mark_tensor(%gated) {
    backend_config = "{\"name\": \"abc.Model\", \"pos\": 0, \"id\": \"0\", \"is_input\": false}"
  } : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %result = stablehlo.add %model_out, %x : tensor<2x3xf32>
  return %result : tensor<2x3xf32>
}
