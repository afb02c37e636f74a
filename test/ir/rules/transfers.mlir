// RUN: %python %S/../rule_cases.py %s | hlokit-opt --split-input-file --verify-diagnostics

// C2: (tensor<3xf32>, => (!stablehlo.token,
// C3: , !stablehlo.token) => , tensor<f32>)
// "layout must have 1 entry": [[0]] => []
// "array of integers": [[0]] => [0]
func.func @infeed(%t: !stablehlo.token) {
  %r:2 = "stablehlo.infeed"(%t) {layout = [[0]]} : (!stablehlo.token) -> (tensor<3xf32>, !stablehlo.token)
  %start = stablehlo.create_token : !stablehlo.token
  %both = stablehlo.after_all %t, %start : !stablehlo.token
  return
}

// -----

// C1: %r = "stablehlo.infeed"(%t) : (!stablehlo.token) -> !stablehlo.token => %r = stablehlo.after_all : !stablehlo.token "stablehlo.infeed"(%t) : (!stablehlo.token) -> ()
func.func @infeed.nothing(%t: !stablehlo.token) {
  %r = "stablehlo.infeed"(%t) : (!stablehlo.token) -> !stablehlo.token
  return
}

// -----

// "must be token": -> !stablehlo.token => -> tensor<f32>
func.func @outfeed(%x: tensor<3xf32>, %t: !stablehlo.token) {
  %r = "stablehlo.outfeed"(%x, %t) {outfeed_config = "queue"} : (tensor<3xf32>, !stablehlo.token) -> !stablehlo.token
  return
}

// -----

// ALSO recv
// C1: [[0, 1], [1, 2]]> : tensor<2x2 => [0, 1]> : tensor<2
// C2: [1, 2] => [0, 2]
// C3: [1, 2] => [1, 1]
// C4: [1, 2] => [-1, 2]
// C5: type = 1 => type = 2
// C5: false => true
func.func @send(%t: !stablehlo.token) {
  %r = "stablehlo.send"(%t) {channel_handle = #stablehlo.channel_handle<handle = 7, type = 1>, is_host_transfer = false,
      source_target_pairs = dense<[[0, 1], [1, 2]]> : tensor<2x2xi64>} : (!stablehlo.token) -> !stablehlo.token
  return
}
