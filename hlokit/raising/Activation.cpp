// Gelu and silu: any arithmetic on one value that gives their numbers.

#include "hlokit/raising/Raiser.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {
namespace {

struct Activation {
  StringLiteral name, approximate;
  double (*definition)(double);
};

constexpr Activation activations[] = {
    {"gelu", "none", [](double x) { return 0.5 * x * std::erfc(-x * M_SQRT1_2); }},
    {"gelu", "tanh",
     [](double x) {
       return 0.5 * x * (1 + std::tanh(std::sqrt(M_2_PI) * (x + 0.044715 * x * x * x)));
     }},
    {"silu", "", [](double x) { return x / (1 + std::exp(-x)); }},
};

/// A candidate that is further from every activation is something else, and not worth a remark.
constexpr double nearMiss = 0.05;

Samples probes(const Piece &piece) {
  Samples x = piece.thresholds();
  x.push_back(0);
  for (double size : {1e-6, 1e-3, 0.05, 0.2, 0.45, 0.7, 0.95, 1.2,  1.5,  1.8, 2.2,
                      2.7,  3.2,  4.0,  5.0, 6.5,  9.0, 14.0, 30.0, 80.0, 1e3, 1e5})
    x.insert(x.end(), {size, -size});
  return x;
}

/// The nearest activation, and how far it is.
std::pair<const Activation *, double> nearest(const Piece &piece, const Samples &x) {
  Samples actual = piece.evaluate(x), expected(x.size());
  std::pair<const Activation *, double> best = {activations, INFINITY};
  for (const Activation &activation : activations) {
    llvm::transform(x, expected.begin(), activation.definition);
    if (double error = largestError(actual, expected, 1); error < best.second)
      best = {&activation, error};
  }
  return best;
}

bool raiseActivationAt(Raiser &raiser, Operation *root) {
  Formula formula = raiser.newFormula();
  Term *result = formula.liftResult(root);
  for (auto [x, reductions] : formula.cuts(result)) {
    if (reductions != 0)
      continue;
    std::optional<Piece> piece =
        Piece::withConverts(formula, x, result, formula.narrowedTo(result));
    if (!piece || nearest(*piece, {-1.3, 2.1}).second > nearMiss)
      continue;
    auto [activation, error] = nearest(*piece, probes(*piece));
    // The floor allows for constants that are written with five digits, and for polynomials.
    if (error > std::max(5e-6, piece->roundoff() / 8)) {
      raiser.refuse(activation->name, llvm::formatv("its results are off by up to {0:e1}", error),
                    error);
      continue;
    }
    if (piece->losesPrecision())
      return raiser.refuse(activation->name, "it rounds to a narrower type within");
    if (!raiser.wants(activation->name))
      return false;

    SmallVector<NamedAttribute> attributes;
    if (!activation->approximate.empty())
      attributes.emplace_back("approximate",
                              StringAttr::get(root->getContext(), activation->approximate));
    CompositeInfo info = raiser.announce(activation->name, attributes, root->getLoc());
    raiser.replace(formula, *piece->result, [&](TermWriter &writer) {
      Value operand = writer.fetch(piece->inputs[0], result->index);
      return Placed{emitUnary(writer, info, *piece, operand), result->index};
    });
    return true;
  }
  return false;
}

} // namespace

void raiseActivations(Raiser &raiser) {
  if (!raiser.wants("gelu") && !raiser.wants("silu"))
    return;
  // An erf that is a ratio of polynomials has none of the curves, but clamps its operand.
  auto isCurve = [](Operation *op) {
    using enum Kind;
    return llvm::is_contained({Tanh, Logistic, Exp, Erf, Erfc, Clamp}, kindOf(op));
  };
  DenseSet<Operation *> tried;
  raiser.forEachAnchor(isCurve, [&](Operation *anchor) {
    int maxSteps = isa<stablehlo::ExpOp, stablehlo::ClampOp>(anchor) ? 20 : 5;
    return llvm::any_of(raiser.possibleResults(anchor, maxSteps), [&](Operation *root) {
      return isa<stablehlo::MulOp, stablehlo::DivOp, stablehlo::AddOp, stablehlo::SubtractOp>(
                 root) &&
             tried.insert(root).second && raiseActivationAt(raiser, root);
    });
  });
}

} // namespace hlokit::raising
