include "mlir/Pass/PassBase.td"

// These run on a module or, nested, on each function.
class QuantizationPass<string name> : Pass<name> {
  let dependentDialects = ["::mlir::stablehlo::StablehloDialect"];
}

def StablehloLegalizeQuantToMathPass : QuantizationPass<"stablehlo-legalize-quant-to-math"> {
  let summary = "Replaces quantized types with the integers that they store";
  let description = [{
    Scales and zero points become constants. Dots and convolutions of quantized operands multiply
    integers, and other ops compute in the expressed type.
  }];
}

def StablehloLegalizeQuantizedOpToQDQPass
    : QuantizationPass<"stablehlo-legalize-quantized-op-to-qdq"> {
  let summary = "Writes each op that computes on quantized values as dequantize, float op, quantize";
  let description = "Ops that only move elements, such as `reshape`, stay quantized.";
}

def StablehloLegalizeQDQToQuantizedOpPass
    : QuantizationPass<"stablehlo-legalize-qdq-to-quantized-op"> {
  let summary = "Fuses dequantize, float op, quantize into one quantized op";
  let description = [{
    A dot or a convolution of which only the weights are dequantized becomes a hybrid op. An op that
    would break the rules on quantized types stays as it is.
  }];
}
