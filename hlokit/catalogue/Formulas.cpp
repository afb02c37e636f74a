#include "hlokit/catalogue/Formulas.h"

#include "hlokit/chlo/Ops.h"

#include <numbers>

using namespace mlir;
using namespace hlokit::expr;

namespace hlokit::catalogue {
namespace {

Expr sigmoid(Expr x) { return apply("logistic", {x}); }

Expr normalDistribution(Expr x) {
  TensorBuilder &builder = x.scope->builder;
  builder.getContext()->loadDialect<chlo::ChloDialect>();
  return 0.5 * Expr(*x.scope, builder.emit<chlo::ErfcOp>((x * -std::sqrt(0.5)).value));
}

Expr gelu(const FormulaInputs &in) {
  Expr x = in.x;
  if (in.word == "none")
    return x * normalDistribution(x);
  Expr cubic = x + 0.044715 * (x * x * x);
  return 0.5 * x * (1 + apply("tanh", {std::sqrt(2 / std::numbers::pi) * cubic}));
}

Expr softmax(const FormulaInputs &in) {
  Expr weights = exp(in.x - in.largest(in.x));
  return weights / in.sum(weights);
}

Expr logSoftmax(const FormulaInputs &in) {
  Expr shifted = in.x - in.largest(in.x);
  return shifted - log(in.sum(exp(shifted)));
}

Expr overRootMeanSquare(const FormulaInputs &in, Expr x) {
  return x / sqrt(in.mean(x * x) + in.number);
}

Expr standardized(const FormulaInputs &in) {
  return overRootMeanSquare(in, in.x - in.mean(in.x)) * in.scale + in.bias;
}

std::vector<FormulaEntry> makeFormulaEntries() {
  using In = const FormulaInputs &;
  const MeasuredNumber epsilon{.name = "epsilon", .showsAt = 1e-30, .lowest = 0, .highest = 1e6};
  const FormulaSpec specs[] = {
      {.name = "gelu",
       .summary = "`x * Φ(x)`, where Φ is the normal distribution. Under `\"tanh\"`, Φ is "
                  "`(1 + tanh(sqrt(2 / π) * (x + 0.044715 x³))) / 2`.",
       .word = {.name = "approximate", .form = AttributeSpec::Word, .words = {"none", "tanh"}},
       .formula = gelu},
      {.name = "silu",
       .summary = "`x * sigmoid(x)`",
       .formula = [](In in) { return in.x * sigmoid(in.x); }},
      {.name = "swish",
       .summary = "`x * sigmoid(beta * x)`. With a `beta` of 1, raising gives `hlokit.silu`.",
       .number = {.name = "beta", .showsAt = 0.01, .lowest = -100, .highest = 100, .except = {0}},
       .formula = [](In in) { return in.x * sigmoid(in.number * in.x); }},
      {.name = "hardswish",
       .summary = "`x * clamp(0, x + 3, 6) / 6`",
       .formula = [](In in) { return in.x * (min(max(in.x + 3, 0), 6) / 6); }},
      {.name = "leaky_relu",
       .summary = "`x` where that is not negative, and elsewhere `slope * x`",
       .number =
           {.name = "slope", .showsAt = -1, .lowest = -100, .highest = 100, .except = {-1, 0, 1}},
       .formula = [](In in) { return select(in.x >= 0, in.x, in.number * in.x); }},
      {.name = "softmax",
       .summary = "`exp(x) / sum(exp(x))` along `axis`",
       .reach = Reach::Axis,
       .takesMasked = true,
       .formula = softmax},
      {.name = "log_softmax",
       .summary = "`x - log(sum(exp(x)))` along `axis`",
       .reach = Reach::Axis,
       .takesMasked = true,
       .formula = logSoftmax},
      {.name = "l2_norm",
       .summary = "`x / sqrt(max(sum(x²), epsilon))` along `axis`",
       .reach = Reach::Axis,
       .number = epsilon,
       .formula = [](In in) { return in.x / sqrt(max(in.sum(in.x * in.x), in.number)); }},
      {.name = "rms_norm",
       .summary = "`x / sqrt(mean(x²) + epsilon) * scale` along `axes`. The scale has their sizes.",
       .reach = Reach::Axes,
       .parameters = 1,
       .number = epsilon,
       .formula = [](In in) { return overRootMeanSquare(in, in.x) * in.scale; }},
      {.name = "group_norm",
       .summary = "As `hlokit.layer_norm`, over all that an item of dimension 0 has in one of the "
                  "`groups` of `channel_axis`. The scale and the bias have an element for each "
                  "channel. An instance norm has a group for each channel.",
       .reach = Reach::Groups,
       .parameters = 2,
       .number = epsilon,
       .formula = standardized},
      {.name = "layer_norm",
       .summary = "`(x - mean(x)) / sqrt(variance(x) + epsilon) * scale + bias` along `axes`. The "
                  "scale and the bias have their sizes, and the variance is the biased one.",
       .reach = Reach::Axes,
       .parameters = 2,
       .number = epsilon,
       .formula = standardized},
  };
  return {std::begin(specs), std::end(specs)};
}

} // namespace

ArrayRef<FormulaEntry> formulaEntries() {
  static const std::vector<FormulaEntry> all = makeFormulaEntries();
  return all;
}

} // namespace hlokit::catalogue
