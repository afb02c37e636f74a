#include "hlokit/raising/structural/Resampling.h"

#include "hlokit/raising/structural/Lookup.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

constexpr size_t maxResamplingUses = 256, maxMixed = 16, maxTerms = 4;
constexpr int64_t maxLineLength = 1 << 16;

using Found = std::optional<Resampling>;

bool isFollowable(int64_t length) { return length != kDynamic && length <= maxLineLength; }

/// The one dimension of a size other than 1, or none if there is no such. Nothing for several.
std::optional<int64_t> onlyLongDimension(const Tensor &tensor) {
  auto isLong = [](int64_t size) { return size != 1; };
  if (llvm::count_if(tensor.shape, isLong) > 1)
    return std::nullopt;
  return tensor.size() == 1 ? kNoDimension
                            : llvm::find_if(tensor.shape, isLong) - tensor.shape.begin();
}

/// A model's weights are told from a resize's by their first few, without loading the rest.
bool mayBeShares(ElementsAttr stored) {
  constexpr int looked = 256;
  auto floats = dyn_cast<DenseFPElementsAttr>(stored);
  return floats && std::all_of(floats.begin(), floats.begin() + looked, [](const APFloat &weight) {
           return weight.isZero() || !weight.isNegative();
         });
}

void noteWeights(Resampling &resampling, Value weights) {
  auto type = cast<FloatType>(getElementTypeOrSelf(beforeWidening(weights)));
  resampling.roundoff = std::max(resampling.roundoff, std::exp2(1.0 - type.getFPMantissaWidth()));
}

/// A sum of two terms is one product of lines if they differ along one dimension at most.
Found merged(const Resampling &a, const Resampling &b, ArrayRef<int64_t> shape) {
  Resampling sum{a.lines, a.gain + b.gain, std::max(a.roundoff, b.roundoff)};
  bool hasDiffered = false;
  for (auto [size, line, theirs] : llvm::zip_equal(shape, sum.lines, b.lines)) {
    if (line == theirs)
      continue;
    if (std::exchange(hasDiffered, true) || line.axis != theirs.axis || !isFollowable(size))
      return std::nullopt;
    std::vector<Mix> mixes;
    for (int64_t at = 0; at < size; ++at) {
      mixes.push_back(mixed(mixed({}, line.at(at), a.gain), theirs.at(at), b.gain));
      if (mixes.back().size() > maxMixed)
        return std::nullopt;
    }
    line.mixes = std::move(mixes);
    sum.gain = 1;
  }
  return sum;
}

void addTerm(std::vector<Resampling> &terms, Resampling term, ArrayRef<int64_t> shape) {
  for (auto other = terms.begin(); other != terms.end(); ++other)
    if (Found sum = merged(*other, term, shape)) {
      terms.erase(other);
      return addTerm(terms, std::move(*sum), shape);
    }
  terms.push_back(std::move(term));
}

class Follower {
public:
  Follower(Search &search, KnownTensors &known, const Resamplings &found, Type element)
      : search(search), known(known), found(found), element(element) {}

  /// The result of `op`, which uses `value`.
  Found follow(Operation *op, Value value) {
    if (op->getNumResults() != 1 || !isOrdinary(op->getResult(0)))
      return std::nullopt;
    // What is rounded to fewer digits than x has is no longer a resize of it.
    Type type = getElementTypeOrSelf(op->getResult(0));
    bool isReal = isa<FloatType>(element) && isa<FloatType>(type) && holdsAllOf(type, element);
    if (!isReal && type != element)
      return std::nullopt;
    const Resampling &from = found.find(value)->second;
    if (!from.unmerged.empty() && !isa<AddOp, SubtractOp>(op))
      return std::nullopt;
    if (isLayout(op))
      return value == op->getOperand(0) ? rearrange(op, from) : std::nullopt;
    if (isa<GatherOp, DynamicGatherOp>(op))
      return value == op->getOperand(0) ? gather(op, from) : std::nullopt;
    // JAX fills in what lies out of range, even where nothing does.
    if (auto choice = dyn_cast<SelectOp>(op))
      return value == choice.getOnTrue() && isAlways(choice.getPred()) ? Found(from) : std::nullopt;
    if (!isReal)
      return std::nullopt;
    return llvm::TypeSwitch<Operation *, Found>(op)
        .Case([&](ConvertOp) { return from; })
        .Case<AddOp, SubtractOp>([&](auto) { return combine(op); })
        .Case([&](MulOp) {
          return weigh(otherOperand(op, value), dimensionRange(0, rankOf(value)), from);
        })
        .Case([&](DotGeneralOp dot) { return contract(dot, dot.getLhs() == value ? 1 : 0, from); })
        .Default(std::nullopt);
  }

private:
  bool isAlways(Value condition) {
    std::optional<Tensor> holds = known.of(condition);
    return holds && !llvm::is_contained(numbersOf(*holds), 0);
  }

  /// A dimension of the result is one of the operand's, with repeats merged in behind it.
  static Found rearrange(Operation *op, const Resampling &from) {
    Resampling next{{}, from.gain, from.roundoff};
    if (auto transpose = dyn_cast<TransposeOp>(op)) {
      for (int64_t dimension : transpose.getPermutation())
        next.lines.push_back(from.lines[dimension]);
      return next;
    }
    std::optional<Factors> factors = factorsOf(op);
    if (!factors)
      return std::nullopt;
    SmallVector<const Line *> ofFactors(factors->factors.size());
    for (auto [line, dimension] : llvm::zip_equal(from.lines, factors->operands[0]))
      if (line.axis != kNoDimension && dimension.size() == 1)
        ofFactors[dimension[0]] = &line;
      else if (line.axis != kNoDimension && (!dimension.empty() || !line.mixes.empty()))
        return std::nullopt;
    for (auto [size, dimension] : llvm::zip_equal(shapeOf(op->getResult(0)), factors->results[0])) {
      Line &line = next.lines.emplace_back();
      if (dimension.empty())
        continue;
      if (llvm::any_of(llvm::drop_begin(dimension), [&](unsigned f) { return ofFactors[f]; }))
        return std::nullopt;
      const Line *own = ofFactors[dimension[0]];
      if (own && dimension.size() == 1) {
        line = *own;
      } else if (own) {
        if (!isFollowable(size))
          return std::nullopt;
        line.axis = own->axis;
        for (int64_t at = 0; at < size; ++at)
          line.mixes.push_back(own->at(at / (size / factors->factors[dimension[0]].size)));
      }
    }
    return next;
  }

  /// One entry of each index vector, with size 1 where it is repeated.
  std::optional<Tensor> column(const Lookup &lookup, int64_t number) {
    int64_t vector = lookup.numbers.getIndexVectorDim();
    size_t count = lookup.numbers.getStartIndexMap().size();
    // Its parts are far smaller than the grid that they span.
    auto joint = lookup.indices.getDefiningOp<ConcatenateOp>();
    bool isJoined =
        joint && int64_t(joint.getDimension()) == vector && joint.getInputs().size() == count;
    std::optional<Tensor> all = known.of(isJoined ? joint.getInputs()[number] : lookup.indices);
    if (all && vector < all->rank() && all->shape[vector] > 1) {
      Dims starts(all->rank(), 0), sizes = all->shape;
      starts[vector] = number, sizes[vector] = 1;
      all = all->sliced(starts, sizes);
    }
    return all ? std::optional(withoutRepeats(*all)) : std::nullopt;
  }

  Found gather(Operation *op, const Resampling &from) {
    std::optional<Lookup> lookup = Lookup::read(search.facts(), search.sizes, op);
    if (!lookup || lookup->numbers.getCollapsedSliceDims() != ArrayRef(lookup->cut) ||
        lookup->numbers.getStartIndexMap() != ArrayRef(lookup->cut))
      return std::nullopt;
    ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
    Resampling next{SmallVector<Line, 4>(shape.size()), from.gain, from.roundoff};
    for (auto [line, place] : llvm::zip_equal(from.lines, lookup->placesOfX))
      if (place != kNoDimension)
        next.lines[place] = line;
    SmallVector<int64_t> grid = dimensionsApartFrom(shape.size(), lookup->numbers.getOffsetDims());
    for (auto [number, dimension] : llvm::enumerate(lookup->cut)) {
      std::optional<Tensor> indices = column(*lookup, number);
      std::optional<int64_t> along = indices ? onlyLongDimension(*indices) : std::nullopt;
      if (!along || (along == kNoDimension && grid.size() != lookup->cut.size()))
        return std::nullopt;
      int64_t place = along == kNoDimension ? grid[number] : lookup->placesOfIndices[*along];
      int64_t old = shapeOf(lookup->x)[dimension];
      const Line &own = from.lines[dimension];
      Line &line = next.lines[place];
      if (own.axis == kNoDimension || line.axis != kNoDimension || old == kDynamic ||
          !isFollowable(shape[place]))
        return std::nullopt;
      line.axis = own.axis;
      std::vector<double> positions = numbersOf(*indices);
      positions.resize(shape[place], positions[0]);
      for (double position : positions)
        line.mixes.push_back(own.at(std::clamp<double>(position, 0, old - 1)));
    }
    return next;
  }

  Found combine(Operation *op) {
    std::vector<Resampling> terms;
    for (OpOperand &operand : op->getOpOperands()) {
      const auto *side = found.find(operand.get());
      if (side == found.end())
        return std::nullopt;
      Resampling first = side->second;
      std::vector<Resampling> own = std::exchange(first.unmerged, {});
      own.push_back(std::move(first));
      for (Resampling &term : own) {
        term.gain *= isa<SubtractOp>(op) && operand.getOperandNumber() == 1 ? -1 : 1;
        addTerm(terms, std::move(term), shapeOf(op->getResult(0)));
      }
    }
    if (terms.size() > maxTerms)
      return std::nullopt;
    Resampling sum = std::move(terms.back());
    terms.pop_back();
    sum.unmerged = std::move(terms);
    return sum;
  }

  /// Multiplies by `factor`, whose dimensions lie at `places`.
  Found weigh(Value factor, ArrayRef<int64_t> places, Resampling next, int depth = 2) {
    Spread spread(factor);
    // The weight of a corner is the product of one for each axis.
    if (auto product = spread.source.getDefiningOp<MulOp>();
        product && spread.freedom() > 1 && spread.converts.empty() && depth > 0) {
      for (int64_t &place : spread.dimensions)
        place = place == kNoDimension ? place : places[place];
      Found half = weigh(product.getLhs(), spread.dimensions, std::move(next), depth - 1);
      return half ? weigh(product.getRhs(), spread.dimensions, std::move(*half), depth - 1) : half;
    }
    std::optional<Tensor> weights = known.of(factor);
    if (weights)
      weights = withoutRepeats(*weights);
    std::optional<int64_t> along = weights ? onlyLongDimension(*weights) : std::nullopt;
    if (!along || (along != kNoDimension && next.lines[places[*along]].mixes.empty()))
      return std::nullopt;
    noteWeights(next, factor);
    std::vector<double> numbers = numbersOf(*weights);
    if (along == kNoDimension)
      next.gain *= numbers[0];
    else
      for (auto [mix, weight] : llvm::zip_equal(next.lines[places[*along]].mixes, numbers))
        mix = mixed({}, mix, weight);
    return next;
  }

  Found contract(DotGeneralOp op, unsigned side, const Resampling &from) {
    std::optional<Tensor> matrix = resamplingMatrix(known, op, side);
    if (!matrix)
      return std::nullopt;
    DotDimensionNumbersAttr numbers = op.getDotDimensionNumbers();
    int64_t dimension = side == 1 ? numbers.getLhsContractingDimensions()[0]
                                  : numbers.getRhsContractingDimensions()[0];
    const Line &own = from.lines[dimension];
    if (own.axis == kNoDimension)
      return std::nullopt;
    Line line{own.axis};
    for (int64_t row = 0; row < matrix->shape[0]; ++row) {
      Mix &mix = line.mixes.emplace_back();
      std::vector<double> weights = numbersOf(matrix->sliced({row, 0}, {1, matrix->shape[1]}));
      for (auto [at, weight] : llvm::enumerate(weights)) {
        if (weight != 0)
          mix = mixed(mix, own.at(at), weight);
        if (mix.size() > maxMixed)
          return std::nullopt;
      }
    }
    Resampling next = from;
    noteWeights(next, op->getOperand(side));
    next.lines.erase(next.lines.begin() + dimension);
    next.lines.insert(side == 1 ? next.lines.end() : next.lines.begin(), std::move(line));
    return next;
  }

  Search &search;
  KnownTensors &known;
  const Resamplings &found;
  Type element;
};

} // namespace

Mix mixed(const Mix &a, const Mix &b, double weight) {
  Mix sum = a;
  for (auto [position, share] : b) {
    auto *at = llvm::partition_point(sum, [&](auto &each) { return each.first < position; });
    if (at == sum.end() || at->first != position)
      at = sum.insert(at, {position, 0});
    at->second += share * weight;
    if (at->second == 0)
      sum.erase(at);
  }
  return sum;
}

std::optional<Tensor> resamplingMatrix(KnownTensors &known, DotGeneralOp op, unsigned side) {
  DotDimensionNumbersAttr numbers = op.getDotDimensionNumbers();
  ArrayRef<int64_t> contracted =
      side == 0 ? numbers.getLhsContractingDimensions() : numbers.getRhsContractingDimensions();
  Value weights = op->getOperand(side);
  if (!isTensorOf(weights.getType(), Elements::Float, 2) || contracted.size() != 1 ||
      !numbers.getLhsBatchingDimensions().empty() || !op.isPlain() ||
      !llvm::all_of(shapeOf(weights), isFollowable))
    return std::nullopt;
  if (ElementsAttr stored = weightsIn(weights); stored && !mayBeShares(stored))
    return std::nullopt;
  std::optional<Tensor> matrix = known.of(weights);
  if (!matrix)
    return std::nullopt;
  matrix =
      matrix->broadcast(shapeOf(weights), {0, 1}).transposed({1 - contracted[0], contracted[0]});
  std::vector<double> first = numbersOf(matrix->sliced({0, 0}, {1, matrix->shape[1]}));
  return std::abs(std::reduce(first.begin(), first.end()) - 1) < 0.01 ? matrix : std::nullopt;
}

Resamplings followResamplings(Search &search, KnownTensors &known, Value x) {
  Resamplings found;
  for (int64_t axis = 0; axis < rankOf(x); ++axis)
    found[x].lines.push_back({axis});
  Follower follower(search, known, found, getElementTypeOrSelf(x));
  size_t uses = 0;
  for (size_t next = 0; next < found.size(); ++next) {
    Value value = found.begin()[next].first;
    for (Operation *user : value.getUsers()) {
      if (++uses > maxResamplingUses)
        return found;
      if (user->getNumResults() == 1 && !found.contains(user->getResult(0)))
        if (Found resampling = follower.follow(user, value))
          found[user->getResult(0)] = std::move(*resampling);
    }
  }
  return found;
}

} // namespace hlokit::raising
