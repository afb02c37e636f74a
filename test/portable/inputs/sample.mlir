// The program of the frozen files sample.mlirbc and sample.bytecode, which are never written again.
!row = tensor<3xf32>
!q = tensor<3x!quant.uniform<i8<-127:127>:f32, 0.5:-3>>
!axis = tensor<2x!quant.uniform<u4:f32:0, {0.25:1, 2.0:7}>>
module @sample attributes {mhlo.num_replicas = 1 : i32, sample.flag, sample.type = f8E5M2} {
  func.func @main(%x: !row {jax.arg_info = "x"} loc("x"), %q: !axis loc(unknown)) -> (!q {jax.result_info = "y"}, tensor<9xi1>) {
    %y = stablehlo.composite "sample.outer" %x {decomposition = @outer, version = 2 : i32, composite_attributes = {
      axis = -1, eps = 1.0e-06 : f32, fast = true, name = "caf\C3\A9", nested = {list = [1 : i8, f16]},
      table = dense<[1.5, -0.0]> : tensor<2xbf16>}} : (!row) -> !row
      loc(callsite("outer"("model.py":12:8 to :30) at "main"("train.py":3:4 to 5:1)))
    %z = stablehlo.uniform_quantize %y {mhlo.sharding = "{replicated}"} : (!row) -> !q loc(fused<"both">["a", "b.py":1:2])
    %mask = stablehlo.constant dense<[true, false, false, true, true, false, true, false, true]> : tensor<9xi1> loc("mask")
    return %z, %mask : !q, tensor<9xi1> loc("model.py":14:0)
  } loc("model.py":10:0)
  func.func private @outer(%x: !row loc(unknown)) -> !row {
    %y = stablehlo.composite "sample.inner" %x {decomposition = @inner} : (!row) -> !row loc("inner")
    return %y : !row loc(unknown)
  } loc(unknown)
  func.func private @inner(%x: !row loc(unknown)) -> !row {
    %y = stablehlo.dot_general %x, %x, batching_dims = [0] x [0], contracting_dims = [] x [] : (!row, !row) -> !row loc("square")
    return %y : !row loc(unknown)
  } loc(unknown)
} loc("sample")
