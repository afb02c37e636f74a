// RMS and layer norms: arithmetic around a square root of reductions that gives their numbers.

#include "hlokit/raising/Raiser.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {
namespace {

struct Norm {
  bool isCentered;
  double epsilon;
  /// Which inputs of the piece they are; 0 where the model has none.
  size_t scale, bias;

  StringRef name() const { return isCentered ? "layer_norm" : "rms_norm"; }
};

/// x, less its mean if it is to be centered, and the mean of the squares of that.
std::pair<Samples, double> deviations(ArrayRef<double> row, bool isCentered) {
  double mean = isCentered ? llvm::sum_of(row) / row.size() : 0, square = 0;
  Samples centered;
  for (double number : row) {
    centered.push_back(number - mean);
    square += centered.back() * centered.back() / row.size();
  }
  return {centered, square};
}

/// The piece's inputs: x, and a scale and a bias that are neutral or that differ along a row.
SmallVector<Samples> inputsFor(const Piece &piece, const Norm &norm, const Samples &x,
                               bool neutral) {
  SmallVector<Samples> inputs(piece.inputs.size(), x);
  for (size_t i = 0; i < x.size(); ++i) {
    if (norm.scale != 0)
      inputs[norm.scale][i] = neutral ? 1 : 1.9 - 0.45 * (i % Piece::rowLength);
    if (norm.bias != 0)
      inputs[norm.bias][i] = neutral ? 0 : 0.3 * (i % 5) - 0.7;
  }
  return inputs;
}

/// On a row that is far smaller than any epsilon, a norm divides by the root of that alone.
double measureEpsilon(const Piece &piece, const Norm &norm) {
  Samples x = probeRows({1e-30});
  auto [centered, square] = deviations(x, norm.isCentered);
  double root = centered[0] / piece.evaluate(inputsFor(piece, norm, x, true))[0];
  return root * root < 1e-45 ? 0 : root * root - square;
}

double distance(const Piece &piece, const Norm &norm, ArrayRef<double> sizes) {
  Samples x = probeRows(sizes), expected;
  SmallVector<Samples> inputs = inputsFor(piece, norm, x, false);
  for (size_t row = 0; row < x.size(); row += Piece::rowLength) {
    auto [centered, square] = deviations(ArrayRef(x).slice(row, Piece::rowLength), norm.isCentered);
    for (auto [i, number] : llvm::enumerate(centered))
      expected.push_back(number / std::sqrt(square + norm.epsilon) *
                             (norm.scale != 0 ? inputs[norm.scale][row + i] : 1) +
                         (norm.bias != 0 ? inputs[norm.bias][row + i] : 0));
  }
  return largestError(piece.evaluate(inputs), expected, 1);
}

/// Whether `op` only applies constants to a value that has other uses. If the two together are a
/// norm, that value is one too, and the better place to end it.
bool rescalesSharedValue(Operation *op) {
  for (int steps = 0; steps < 4 && isPointwise(kindOf(op)) && op->getNumOperands() == 2; ++steps) {
    Value variable = op->getOperand(constantOf(op->getOperand(0)).has_value());
    if (variable == op->getOperand(0) && !constantOf(op->getOperand(1)))
      return false;
    if (!variable.hasOneUse())
      return true;
    op = variable.getDefiningOp();
  }
  return false;
}

class NormMatcher {
public:
  NormMatcher(Raiser &raiser, Operation *anchor) : raiser(raiser), anchor(anchor) {}

  bool raiseAt(Operation *root) {
    Formula formula = raiser.newFormula();
    Term *result = formula.liftResult(root);
    Term *squareRoot = findAnchor(formula, result);
    if (!squareRoot)
      return false;
    for (auto [x, reductions] : formula.cuts(squareRoot)) {
      SmallVector<Term *> inputs = {x};
      if (reductions == 0 || !findParameters(formula, result, inputs))
        continue;
      std::optional<Piece> piece =
          Piece::withConverts(formula, inputs, result, formula.narrowedTo(result));
      std::optional<Norm> norm = piece ? identify(formula, *piece) : std::nullopt;
      if (norm)
        return isWanted(formula, *piece, *norm) && rewrite(formula, *piece, *norm);
    }
    return false;
  }

private:
  Term *findAnchor(Formula &formula, Term *result) const {
    int64_t position = formula.positionOf(anchor);
    llvm::SmallSetVector<Term *, 16> reached;
    reached.insert(result);
    for (size_t next = 0; next < std::min(reached.size(), Formula::maxTerms); ++next)
      if (Term *term = reached[next]; term->op == anchor)
        return term;
      else if (term->position > position && isPointwise(term->kind))
        reached.insert_range(formula.open(term));
    return nullptr;
  }

  bool dependsOn(Formula &formula, Term *term, Term *x, DenseMap<Term *, bool> &known) const {
    if (term == x || term->position <= x->position || known.size() > Formula::maxTerms)
      return term == x;
    if (auto [entry, isNew] = known.try_emplace(term); !isNew)
      return entry->second;
    bool depends = false;
    for (Term *operand : formula.open(term))
      depends |= dependsOn(formula, operand, x, known);
    return known[term] = depends;
  }

  /// Appends to `inputs`, which holds x, whatever else `result` reads. Fails unless that can be a
  /// scale and a bias.
  bool findParameters(Formula &formula, Term *result, SmallVectorImpl<Term *> &inputs) {
    Axes &axes = formula.axes;
    DenseMap<Term *, bool> known;
    llvm::SmallSetVector<Term *, 32> reached;
    reached.insert(result);
    for (size_t next = 0; next < reached.size(); ++next) {
      Term *term = reached[next];
      if (term == inputs[0] || term->kind == Kind::Constant)
        continue;
      AxisList others = axes.without(axes.leaves(term->index), formula.rowAxes);
      bool hasRow = axes.covers(term->index, formula.rowAxes);
      if (dependsOn(formula, term, inputs[0], known) ||
          (!others.empty() && term->kind == Kind::Convert && !formula.open(term).empty())) {
        reached.insert_range(term->operands);
      } else if (others.empty() && hasRow && isa<FloatType>(term->type())) {
        inputs.push_back(term);
      } else {
        hasChannelScale |= result->kind == Kind::Multiply && !hasRow && !others.empty() &&
                           axes.within(others, result->index[0]).empty();
        return false;
      }
    }
    return inputs.size() <= 3;
  }

  std::optional<Norm> identify(Formula &formula, const Piece &piece) {
    SmallVector<Norm> readings;
    switch (piece.inputs.size()) {
    case 1:
      readings = {{true, 0, 0, 0}, {false, 0, 0, 0}};
      break;
    case 2:
      readings = {{true, 0, 1, 0}, {false, 0, 1, 0}, {true, 0, 0, 1}};
      break;
    default:
      readings = {{true, 0, 2, 1}, {true, 0, 1, 2}};
    }
    // An unbiased variance is off by 1 / 2N, which no allowance for a rounded 1 / N may cover.
    double length = piece.share * Piece::rowLength;
    double tolerance = std::min(std::max(1e-6, 2 * piece.roundoff()), 0.1 / length);

    Samples sizes;
    for (int exponent = -15; exponent <= 6; ++exponent)
      sizes.push_back(std::pow(10, exponent) * (exponent % 2 == 0 ? 1 : -1));
    llvm::append_range(sizes, llvm::make_filter_range(piece.thresholds(), [](double threshold) {
                         return std::abs(threshold) > 1e6;
                       }));
    for (Norm norm : readings) {
      double error = distance(piece, norm, {1e6});
      if (error > tolerance) {
        if (error < 0.5)
          raiser.refuse(norm.name(),
                        llvm::formatv("its results are off by {0:e1} even where epsilon plays no "
                                      "part, as they are with an unbiased variance",
                                      error),
                        error);
        continue;
      }
      norm.epsilon = measureEpsilon(piece, norm);
      if (std::isfinite(norm.epsilon) && distance(piece, norm, sizes) <= tolerance)
        return norm;
      raiser.refuse(norm.name(), "it differs on very small or large inputs, as it does if epsilon "
                                 "is not added under the root");
    }
    return std::nullopt;
  }

  bool isWanted(Formula &formula, const Piece &piece, const Norm &norm) {
    const Index &index = piece.result->index;
    std::optional<SmallVector<int64_t>> dimensions =
        formula.axes.dimensionsOf(index, formula.rowAxes);
    if (!dimensions || ShapedType::isDynamic(formula.axes.size(formula.rowAxes)))
      return raiser.refuse(norm.name(), "it is not over whole dimensions of static size");
    bool isOverBatch = dimensions->front() == 0 && dimensions->back() != index.size() - 1;
    if (norm.isCentered && norm.scale == 0 && (hasChannelScale || isOverBatch))
      return raiser.refuse(norm.name(), "it is part of a batch, group or instance norm");
    if (piece.losesPrecision())
      return raiser.refuse(norm.name(), "it rounds to a narrower type within");
    return raiser.wants(norm.name());
  }

  bool rewrite(Formula &formula, const Piece &piece, const Norm &norm) {
    const Index &index = piece.result->index;
    SmallVector<int64_t> dimensions = *formula.axes.dimensionsOf(index, formula.rowAxes);
    Index row;
    for (int64_t dimension : dimensions)
      row.push_back(index[dimension]);

    Builder builder(anchor);
    auto axesType = RankedTensorType::get(dimensions.size(), builder.getI64Type());
    CompositeInfo info = raiser.announce(norm.name(),
                                         {{"axes", DenseIntElementsAttr::get(axesType, dimensions)},
                                          {"epsilon", builder.getF32FloatAttr(norm.epsilon)}},
                                         piece.result->op->getLoc());
    SmallVector<size_t> parameters = {norm.scale};
    if (norm.isCentered)
      parameters.push_back(norm.bias);

    auto body = [&](TermWriter &inside, ArrayRef<Placed> arguments) {
      inside.bind(piece.inputs[0], arguments[0]);
      for (auto [input, argument] : llvm::zip(parameters, arguments.drop_front()))
        if (input != 0)
          inside.bind(piece.inputs[input], argument);
      auto spread = [&](size_t argument) { return inside.arrange(arguments[argument], index); };
      if (norm.scale == 0 && norm.bias != 0) {
        // The scale must come before the program's own bias.
        inside.bind(piece.inputs[norm.bias],
                    {inside.constant(piece.inputs[norm.bias]->type(), 0, row), row});
      }
      Value y = inside.emit(piece.result, index);
      if (norm.scale == 0)
        y = inside.make<stablehlo::MulOp>(y, spread(1));
      if (norm.isCentered && (norm.scale == 0 || norm.bias == 0))
        y = inside.make<stablehlo::AddOp>(y, inside.convert(spread(2), piece.result->type()));
      return y;
    };
    raiser.replace(formula, *piece.result, [&](TermWriter &writer) {
      SmallVector<Placed> operands = {{writer.fetch(piece.inputs[0], index), index}};
      for (size_t input : parameters) {
        double neutral = operands.size() == 1 ? 1 : 0;
        operands.push_back({input != 0 ? writer.fetch(piece.inputs[input], row)
                                       : writer.constant(piece.result->type(), neutral, row),
                            row});
      }
      return Placed{writer.composite(info, operands, body), index};
    });
    return true;
  }

  Raiser &raiser;
  Operation *anchor;
  /// A later result multiplies by a parameter that is not along the axes of the norm.
  bool hasChannelScale = false;
};

} // namespace

void raiseNorms(Raiser &raiser) {
  if (!raiser.wants("rms_norm") && !raiser.wants("layer_norm"))
    return;
  auto isRoot = [](Operation *op) {
    if (isa<stablehlo::PowOp>(op))
      return std::abs(constantOf(op->getOperand(1)).value_or(0)) == 0.5;
    return isa<stablehlo::SqrtOp, stablehlo::RsqrtOp>(op);
  };
  raiser.forEachAnchor(isRoot, [&](Operation *anchor) {
    NormMatcher matcher(raiser, anchor);
    return llvm::any_of(raiser.possibleResults(anchor, 5), [&](Operation *root) {
      return !rescalesSharedValue(root) && matcher.raiseAt(root);
    });
  });
}

} // namespace hlokit::raising
