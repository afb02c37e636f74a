include "hlokit/ir/Base.td"

defvar Features = OfRank<1, FloatOrQuantizedTensor>;

class BatchNormOp<string mnemonic, string about, dag others>
    : StableHloOp<mnemonic, about, [PureIfStatic, ShapeFunction]> {
  let arguments = !con((ins FloatOrQuantizedTensor:$operand, Features:$scale), others,
                       (ins F32Attr:$epsilon, I64Attr:$feature_index));
}

def BatchNormInferenceOp : BatchNormOp<"batch_norm_inference",
    "(operand - mean) / sqrt(variance + epsilon) * scale + offset, for each feature",
    (ins Features:$offset, Features:$mean, Features:$variance)> {
  let results = (outs FloatOrQuantizedTensor:$result);
}

def BatchNormTrainingOp : BatchNormOp<"batch_norm_training",
    "Normalizes each feature by the mean and variance of the batch, and returns those too",
    (ins Features:$offset)> {
  let description = [{
    Means and variances are over all dimensions but `feature_index`. The variance divides by the
    number of elements.
  }];
  let results = (outs FloatOrQuantizedTensor:$output, Features:$batch_mean, Features:$batch_var);
}

def BatchNormGradOp : BatchNormOp<"batch_norm_grad", "The gradients of batch_norm_training",
    (ins Features:$mean, Features:$variance, FloatOrQuantizedTensor:$grad_output)> {
  let description = [{
    Takes the gradient of the output, and gives those of the operand, the scale and the offset.
  }];
  let results = (outs FloatOrQuantizedTensor:$grad_operand, Features:$grad_scale,
                      Features:$grad_offset);
}
