// Rotary embedding: each pair of elements (a, b) becomes (a cos - b sin, b cos + a sin). Programs
// join the two halves either before they multiply or after, so a concatenate is the anchor.

#include "hlokit/raising/Rotation.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

struct Signed {
  Term *term;
  bool isNegative;
};

/// One of the two products of a sum.
struct Product {
  Term *factors[2];
  bool isNegative;
};

bool isStatic(Value value) { return ShapedType::isStaticShape(shapeOf(value)); }

class RopeMatcher {
public:
  explicit RopeMatcher(Raiser &raiser)
      : raiser(raiser), formula(raiser.newFormula()), axes(formula.axes) {}

  /// `x * cos + concatenate(-b, a) * sin`
  bool raiseSum(Operation *root, ConcatenateOp join) {
    Term *result = formula.liftResult(root);
    std::optional<std::array<Product, 2>> products = productsOf(result);
    for (int choice = 0; products && choice < 8; ++choice) {
      const Product &plain = (*products)[choice / 4], &turned = (*products)[1 - choice / 4];
      unsigned xSide = choice / 2 % 2, joinSide = choice % 2;
      Signed x = strip(plain.factors[xSide]), joined = strip(turned.factors[joinSide]);
      if (joined.term->op != join || x.isNegative != plain.isNegative)
        continue;
      Index index = joined.term->index;
      AxisList &dimension = index[join.getDimension()];
      std::optional<Index> parts = axes.regroup(dimension, {2, axes.size(dimension) / 2});
      if (!parts || (*parts)[0].size() != 1)
        return false;
      half = (*parts)[0][0];
      dimension = (*parts)[1];
      if (!llvm::equal(axes.shape(index), shapeOf(join.getInputs()[0])))
        return false;
      Signed b = strip(formula.lift({join.getInputs()[0], index}));
      Signed a = strip(formula.lift({join.getInputs()[1], index}));
      std::optional<Pairs> pairs = findPairs(formula, a.term, b.term, half);
      if (!pairs || !pairs->whole || !isSame(pairs->whole, x.term))
        continue;
      if (a.isNegative == b.isNegative)
        return raiser.refuse("rope", "it swaps the halves without turning the sign of one");
      bool isBackward = a.isNegative ^ joined.isNegative ^ turned.isNegative;
      return rewrite({*pairs, plain.factors[1 - xSide], turned.factors[1 - joinSide], isBackward,
                      result->type()},
                     result);
    }
    return false;
  }

  /// `concatenate(a * cos - b * sin, b * cos + a * sin)`, or the parts of a complex product, as the
  /// operands `first` and `first + 1` of `join`.
  bool raiseHalves(ConcatenateOp join, unsigned first) {
    if (!llvm::all_of(join.getInputs(), isStatic) || !isStatic(join))
      return false;
    Index index = axes.add(shapeOf(join.getInputs()[first]));
    std::optional<Rotation> rotation = matchHalves(join.getInputs().slice(first, 2), index);
    if (!rotation)
      return false;
    AxisList &dimension = index[join.getDimension()];
    dimension.insert(dimension.begin(), half);
    if (join.getInputs().size() == 2)
      return rewrite(*rotation, formula.lift({join, index}));

    // The elements that are not rotated are joined on in the same op.
    if (!chooseLayout(*rotation, index))
      return false;
    Placed all{join, axes.add(shapeOf(join))};
    return raiser.replace(formula, all, [&](TermWriter &writer) {
      SmallVector<Value> parts = join.getInputs();
      parts[first] = writer.arrange(rotation->emit(raiser, axes, writer, join), index);
      parts.erase(parts.begin() + first + 1);
      return Placed{writer.make<ConcatenateOp>(join.getType(), parts, join.getDimension()),
                    all.index};
    });
  }

  /// The same two halves, as the even and the odd elements that two scatters write.
  bool raiseScattered(ScatterOp scatter) {
    SmallVector<Value, 2> parts = interleavedParts(raiser.facts(), scatter);
    if (parts.empty() || parts[0].getType() != parts[1].getType() || !isStatic(parts[0]) ||
        getElementTypeOrSelf(parts[0]) != getElementTypeOrSelf(scatter.getType(0)))
      return false;
    Index index = axes.add(shapeOf(parts[0]));
    std::optional<Rotation> rotation = matchHalves(parts, index);
    index.back().push_back(half);
    return rotation && rewrite(*rotation, formula.lift({scatter.getResult(0), index}));
  }

private:
  std::optional<Rotation> matchHalves(ValueRange parts, const Index &index) {
    half = axes.add(2)[0][0];
    Term *halves[2];
    for (unsigned i : {0, 1}) {
      halves[i] = formula.lift({parts[i], index});
      if (halves[i]->kind == Kind::Convert && !formula.open(halves[i]).empty())
        halves[i] = halves[i]->operands[0];
    }
    return isa_and_present<RealOp>(halves[0]->op) ? matchComplex(halves[0], halves[1])
                                                  : matchReal(halves[0], halves[1]);
  }

  bool isSame(Term *a, Term *b) const {
    return isSameValue(a->value, b->value) && axes.same(a->index, b->index);
  }

  /// Looks through changes of sign and, unless it `keepsType`, widening converts.
  Signed strip(Term *term, bool keepsType = false) {
    Signed found{term, false};
    for (int steps = 0; steps < 4; ++steps) {
      ArrayRef<Term *> operands;
      if (found.term->kind == Kind::Negate || found.term->kind == Kind::Multiply)
        operands = formula.open(found.term);
      auto isMinusOne = [](Term *factor) {
        return factor->kind == Kind::Constant && factor->constant == -1;
      };
      if (operands.size() == 1 || llvm::any_of(operands, isMinusOne))
        found = {isMinusOne(operands[0]) ? operands.back() : operands[0], !found.isNegative};
      else if (Term *narrow = keepsType ? nullptr : formula.beforeWidening(found.term))
        found.term = narrow;
    }
    return found;
  }

  std::optional<std::array<Product, 2>> productsOf(Term *sum) {
    if ((sum->kind != Kind::Add && sum->kind != Kind::Subtract) || formula.open(sum).empty())
      return std::nullopt;
    std::array<Product, 2> products;
    for (unsigned i : {0, 1}) {
      auto [product, isNegative] = strip(sum->operands[i], true);
      if (product->kind != Kind::Multiply || formula.open(product).empty())
        return std::nullopt;
      products[i] = {{product->operands[0], product->operands[1]},
                     isNegative != (i == 1 && sum->kind == Kind::Subtract)};
    }
    return products;
  }

  std::optional<Rotation> matchReal(Term *first, Term *second) {
    std::optional<std::array<Product, 2>> sums[] = {productsOf(first), productsOf(second)};
    std::optional<Rotation> best;
    // Each product is read both ways round, and each sum too.
    for (unsigned choice = 0; sums[0] && sums[1] && choice < 64; ++choice) {
      Signed x[4], angle[4];
      bool isNegative[4];
      for (unsigned i = 0; i < 4; ++i) {
        const Product &product = (*sums[i / 2])[(i ^ (choice >> (4 + i / 2))) % 2];
        x[i] = strip(product.factors[(choice >> i) % 2]);
        angle[i] = strip(product.factors[1 - (choice >> i) % 2], true);
        isNegative[i] = product.isNegative ^ x[i].isNegative ^ angle[i].isNegative;
      }
      // The products are a cos, b sin, b cos and a sin.
      if (!isSlicing(x[0].term->op) || isNegative[0] || isNegative[2] ||
          !isSame(x[0].term, x[3].term) || !isSame(x[1].term, x[2].term) ||
          !isSame(angle[0].term, angle[2].term) || !isSame(angle[1].term, angle[3].term))
        continue;
      std::optional<Pairs> pairs = findPairs(formula, x[0].term, x[1].term, half);
      if (pairs && isNegative[1] == isNegative[3])
        raiser.refuse("rope", "it mixes the halves without turning the sign of one");
      else if (pairs && (!best || axes.size(axes.leaves(pairs->source.index)) >
                                      axes.size(axes.leaves(best->pairs.source.index))))
        best = {*pairs, angle[0].term, angle[1].term, isNegative[3], first->type()};
    }
    return best;
  }

  std::optional<Rotation> matchComplex(Term *real, Term *imaginary) {
    auto product = real->op->getOperand(0).getDefiningOp<MulOp>();
    if (!product || !isa_and_present<ImagOp>(imaginary->op) ||
        imaginary->op->getOperand(0) != product || !axes.same(real->index, imaginary->index) ||
        !isPlainTensor(real->value.getType()) ||
        !isTensorOf(product.getType(), Elements::Complex) ||
        !llvm::all_equal(
            {product.getType(), product.getLhs().getType(), product.getRhs().getType()}))
      return std::nullopt;
    for (unsigned side : {0, 1}) {
      auto parts = complexParts(formula, formula.lift({product->getOperand(side), real->index}));
      if (parts.empty())
        continue;
      Signed a = strip(parts[0]), b = strip(parts[1]);
      std::optional<Pairs> pairs = findPairs(formula, a.term, b.term, half);
      Term *turn = formula.lift({product->getOperand(1 - side), real->index});
      if (pairs && !a.isNegative && !b.isNegative && turn->kind != Kind::Constant)
        return Rotation{*pairs, turn, turn, false, real->type()};
    }
    return std::nullopt;
  }

  bool chooseLayout(Rotation &rotation, const Index &index) {
    return rotation.chooseLayout(axes, half, index) ||
           raiser.refuse("rope", "its pairs are not along the last dimension");
  }

  bool rewrite(Rotation rotation, Term *result) {
    if (!chooseLayout(rotation, result->index))
      return false;
    Term *narrow = formula.narrowedTo(result);
    Value x = rotation.pairs.whole ? rotation.pairs.whole->value : rotation.pairs.source.value;
    if (narrow->type() == getElementTypeOrSelf(x))
      result = narrow;
    return raiser.replace(formula, *result, [&](TermWriter &writer) {
      return rotation.emit(raiser, axes, writer, result->value);
    });
  }

  Raiser &raiser;
  Formula formula;
  Axes &axes;
  /// The axis of size 2 that tells a from b.
  Axis half = 0;
};

} // namespace

void raiseRopes(Raiser &raiser) {
  if (!raiser.wants("rope"))
    return;
  auto isJoin = [](Operation *op) {
    auto join = dyn_cast<ConcatenateOp>(op);
    return join && op->getNumOperands() <= 3 && isTensorOf(join.getType(), Elements::Float) &&
           isPlainTensor(join.getType()) && llvm::all_of(join.getOperandTypes(), isPlainTensor);
  };
  raiser.forEachAnchor(isOverwrite, [&](Operation *anchor) {
    return RopeMatcher(raiser).raiseScattered(cast<ScatterOp>(anchor));
  });
  raiser.forEachAnchor(isJoin, [&](Operation *anchor) {
    auto join = cast<ConcatenateOp>(anchor);
    TypeRange parts = join.getOperandTypes();
    for (unsigned first = 0; first + 1 < parts.size(); ++first)
      if (parts[first] == parts[first + 1] && RopeMatcher(raiser).raiseHalves(join, first))
        return true;
    return parts.size() == 2 && parts[0] == parts[1] &&
           llvm::any_of(raiser.possibleResults(join, 2),
                        [&](Operation *root) { return RopeMatcher(raiser).raiseSum(root, join); });
  });
}

} // namespace hlokit::raising
