#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/raising/Scalar.h"
#include "hlokit/raising/patterns/Match.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

std::optional<double> splatOf(Operation *constant) { return numberIn(constant->getAttr("value")); }

/// Whether a constant is `number`, rounded to its type.
bool holds(Operation *constant, double number) {
  auto type = dyn_cast<FloatType>(getElementTypeOrSelf(constant->getResult(0)));
  return splatOf(constant) == (type ? FloatAttr::get(type, number).getValueAsDouble() : number);
}

bool areEqualConstants(Operation *a, Operation *b) {
  std::optional<double> x = splatOf(a), y = splatOf(b);
  if (!x || !y)
    return a->getAttr("value") == b->getAttr("value");
  return holds(a, *y) || holds(b, *x) || (std::isnan(*x) && std::isnan(*y));
}

/// For the scalar bodies of `reduce` and the like, whose element types may differ.
class RegionComparison {
public:
  bool areEqual(Operation *a, Operation *b) {
    if (a->getNumRegions() != b->getNumRegions())
      return false;
    for (auto [x, y] : llvm::zip(a->getRegions(), b->getRegions()))
      if (!llvm::equal(x, y, [&](Block &p, Block &q) { return areEqual(p, q); }))
        return false;
    return true;
  }

private:
  bool areEqual(Block &a, Block &b) {
    if (a.getNumArguments() != b.getNumArguments())
      return false;
    for (auto [x, y] : llvm::zip(a.getArguments(), b.getArguments()))
      partners[x] = y;
    auto isWork = [](Operation &op) { return !op.hasTrait<OpTrait::ConstantLike>(); };
    return llvm::equal(llvm::make_filter_range(a, isWork), llvm::make_filter_range(b, isWork),
                       [&](Operation &x, Operation &y) { return areEqualOps(&x, &y); });
  }

  bool areEqualOps(Operation *a, Operation *b) {
    auto same = [&](Value x, Value y) {
      return partners.lookup(x) == y ||
             (matchPattern(x, m_Constant()) && matchPattern(y, m_Constant()) &&
              areEqualConstants(x.getDefiningOp(), y.getDefiningOp()));
    };
    for (auto [x, y] : llvm::zip(a->getResults(), b->getResults()))
      partners[x] = y;
    return a->getName() == b->getName() &&
           a->getPropertiesAsAttribute() == b->getPropertiesAsAttribute() && areEqual(a, b) &&
           (llvm::equal(a->getOperands(), b->getOperands(), same) ||
            (a->hasTrait<OpTrait::IsCommutative>() &&
             llvm::equal(a->getOperands(), llvm::reverse(b->getOperands()), same)));
  }

  DenseMap<Value, Value> partners;
};

/// Halves stay halves. Other cuts are at the same fraction of a dimension, or as far from an end.
bool areEqualSlices(SliceOp a, SliceOp b) {
  struct Range {
    double start = 0, limit = 1, stride = 1, size = 1;
    bool isWhole() const { return start == 0 && limit == size && stride == 1; }
  };
  auto rangeOf = [](SliceOp op, int64_t fromEnd) {
    int64_t d = op.getType().getRank() - fromEnd;
    return d < 0 ? Range()
                 : Range(op.getStartIndices()[d], op.getLimitIndices()[d], op.getStrides()[d],
                         tensorType(op.getOperand()).getDimSize(d));
  };
  for (int64_t back = std::max(a.getType().getRank(), b.getType().getRank()); back > 0; --back) {
    Range x = rangeOf(a, back), y = rangeOf(b, back);
    auto agree = [&](double p, double q) {
      return p * y.size == q * x.size || p == q || x.size - p == y.size - q;
    };
    bool isProportional =
        x.start * y.size == y.start * x.size && x.limit * y.size == y.limit * x.size;
    bool isHalf = (x.start * 2 == x.size || x.limit * 2 == x.size) && x.size > 2;
    if (x.isWhole() != y.isWhole() || x.stride != y.stride ||
        !(isHalf ? isProportional : agree(x.start, y.start) && agree(x.limit, y.limit)))
      return false;
  }
  return true;
}

/// The places, counted from the end, at which a reshape's operand and result can both be cut.
SmallVector<std::pair<size_t, size_t>> seamsOf(Operation *reshape) {
  ArrayRef<int64_t> from = tensorType(reshape->getOperand(0)).getShape();
  ArrayRef<int64_t> to = tensorType(reshape->getResult(0)).getShape();
  while (!from.empty() && !to.empty() && from.front() == to.front())
    from = from.drop_front(), to = to.drop_front();
  SmallVector<std::pair<size_t, size_t>> seams{{from.size(), to.size()}};
  for (size_t i = 1; i < from.size(); ++i)
    for (size_t j = 1; j < to.size(); ++j)
      if (checkedProduct(from.take_back(i)) == checkedProduct(to.take_back(j)))
        seams.emplace_back(i, j);
  return seams;
}

bool areEqualPads(PadOp a, PadOp b) {
  auto equal = [](ArrayRef<int64_t> x, ArrayRef<int64_t> y) {
    auto isZero = [](int64_t amount) { return amount == 0; };
    return x.drop_while(isZero) == y.drop_while(isZero);
  };
  return equal(a.getEdgePaddingLow(), b.getEdgePaddingLow()) &&
         equal(a.getEdgePaddingHigh(), b.getEdgePaddingHigh()) &&
         equal(a.getInteriorPadding(), b.getInteriorPadding());
}

/// For an op that has two spellings, its attributes in either.
Attribute chloAttributesOf(Operation *op) {
  if (auto composite = dyn_cast<CompositeOp>(op))
    return composite.getCompositeAttributes();
  Attribute own =
      op->getName().getDialectNamespace() == "chlo" ? op->getPropertiesAsAttribute() : nullptr;
  return own ? own : DictionaryAttr::get(op->getContext());
}

/// Floats are compared after rounding to the program's type, and `compareAxes` sees to dimensions.
bool areSameOperation(const catalogue::Entry &entry, CompositeOp a, CompositeOp b) {
  auto agree = [&](const catalogue::AttributeSpec &spec) {
    Attribute x = a.getCompositeAttributes().get(spec.name);
    Attribute y = b.getCompositeAttributes().get(spec.name);
    if (x == y || (x && y && hasRows(a) && spec.form >= catalogue::AttributeSpec::Axis))
      return true;
    auto type = dyn_cast<FloatType>(getElementTypeOrSelf(b.getType(0)));
    return type && isa_and_present<FloatAttr>(x) && isa_and_present<FloatAttr>(y) &&
           FloatAttr::get(type, cast<FloatAttr>(x).getValueAsDouble()).getValueAsDouble() ==
               cast<FloatAttr>(y).getValueAsDouble();
  };
  return a.getName() == b.getName() && catalogue::isValid(a) && catalogue::isValid(b) &&
         llvm::all_of(entry.attributes, agree);
}

bool haveEqualAttributes(Operation *a, Operation *b) {
  if (isa<ReshapeOp, DynamicReshapeOp>(a))
    return seamsOf(a) == seamsOf(b);
  if (a->getName() != b->getName())
    return chloAttributesOf(a) == chloAttributesOf(b);
  if (auto slice = dyn_cast<SliceOp>(a))
    return areEqualSlices(slice, cast<SliceOp>(b));
  if (auto pad = dyn_cast<PadOp>(a))
    return areEqualPads(pad, cast<PadOp>(b));
  if (auto composite = dyn_cast<CompositeOp>(a)) {
    if (const catalogue::Entry *entry = catalogue::lookup(composite.getName()))
      return areSameOperation(*entry, composite, cast<CompositeOp>(b));
    return composite.getName() == cast<CompositeOp>(b).getName() &&
           chloAttributesOf(a) == chloAttributesOf(b);
  }
  if (auto compare = dyn_cast<CompareOp>(a))
    return compare.getComparisonDirection() == cast<CompareOp>(b).getComparisonDirection();
  // What the further operands of a contraction mean is in its attributes.
  if (auto dot = dyn_cast<DotGeneralOp>(a); dot && !dot.isPlain())
    return a->getPropertiesAsAttribute() == b->getPropertiesAsAttribute();
  // `compareAxes` sees to their dimensions.
  if (isa<ConcatenateOp, DotGeneralOp, DynamicIotaOp, IotaOp, ReduceOp, ReverseOp, SortOp>(a))
    return true;
  return a->getPropertiesAsAttribute() == b->getPropertiesAsAttribute();
}

/// The number of elements that a `reduce` or a `dot_general` sums over.
std::optional<Pair<double>> countsOf(const Node &node) {
  if (node.kind != Node::Kind::Computed || !isa<ReduceOp, DotGeneralOp>(node.op(kExample)))
    return std::nullopt;
  Pair<double> counts{1, 1};
  for (Side side : {kExample, kProgram})
    for (int64_t dimension : markedDimensions(node.op(side)))
      counts[side] *= tensorType(node.op(side)->getOperand(0)).getDimSize(dimension);
  return counts;
}

bool bothHold(const Node &constant, Pair<double> counts, double power) {
  return holds(constant.op(kExample), std::pow(counts[kExample], power)) &&
         holds(constant.op(kProgram), std::pow(counts[kProgram], power));
}

/// Whether the example takes a mean here, and the program divides by something else.
bool breaksMean(const Match &match, const Node &node) {
  if (node.kind != Node::Kind::Computed || !isa<DivOp, MulOp>(node.op(kExample)))
    return false;
  double power = isa<DivOp>(node.op(kExample)) ? 1 : -1;
  return llvm::any_of(node.operands, [&](const Edge &sum) {
    auto counts = countsOf(match.nodes[sum.node]);
    return counts && llvm::any_of(node.operands, [&](const Edge &factor) {
             const Node &other = match.nodes[factor.node];
             return other.kind == Node::Kind::Constant &&
                    holds(other.op(kExample), std::pow((*counts)[kExample], power)) &&
                    !bothHold(other, *counts, power);
           });
  });
}

bool followsSizes(const Match &match, const Node &constant) {
  return llvm::any_of(match.nodes, [&](const Node &node) {
    auto counts = countsOf(node);
    return counts && llvm::any_of(std::array{1.0, -1.0, 0.5, -0.5},
                                  [&](double power) { return bothHold(constant, *counts, power); });
  });
}

} // namespace

Objection compareDetails(const Match &match) {
  // The float type of the result may be another, if it is so throughout.
  Type ours = getElementTypeOrSelf(match.results.front().values[kExample]);
  Type theirs = getElementTypeOrSelf(match.results.front().values[kProgram]);
  if (!isa<FloatType>(ours) || !isa<FloatType>(theirs))
    theirs = ours;
  for (const Node &node : match.nodes) {
    Type expected = getElementTypeOrSelf(node.values[kExample]);
    Type found = getElementTypeOrSelf(node.values[kProgram]);
    if (found != expected && (expected != ours || found != theirs))
      return llvm::formatv("it has {0} where the example has {1}", found, expected);
    Operation *a = node.op(kExample), *b = node.op(kProgram);
    if (node.kind == Node::Kind::Constant && !areEqualConstants(a, b) && !followsSizes(match, node))
      return splatOf(a) && splatOf(b)
                 ? llvm::formatv("it has the constant {0:e6} where the example has {1:e6}",
                                 *splatOf(b), *splatOf(a))
                 : Objection("it has another constant");
    if (node.kind == Node::Kind::Computed &&
        !(haveEqualAttributes(a, b) && RegionComparison().areEqual(a, b)))
      return llvm::formatv("its {0} differs from the example's", stepOf(b).name);
    if (breaksMean(match, node))
      return "it divides a sum by something other than the number of its terms";
  }
  return {};
}

} // namespace hlokit::raising
