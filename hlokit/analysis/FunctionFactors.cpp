#include "hlokit/analysis/FunctionFactors.h"

#include "hlokit/analysis/Uses.h"
#include "hlokit/ir/Ops.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace hlokit {
namespace {

bool isStaticTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && !llvm::is_contained(tensor.getShape(), 0);
}

/// The loops of a function. Two are joined when they turn out to be one, and one is split when an
/// op sees it as two.
class LoopNest {
public:
  using Loops = SmallVector<unsigned, 4>;
  using Shape = SmallVector<Loops, 4>;

  unsigned add(int64_t size, bool isWhole) {
    loops.push_back({size, isWhole, {}});
    return loops.size() - 1;
  }

  /// What a list has become through joining and splitting.
  Loops current(ArrayRef<unsigned> list) {
    Loops found, pending(llvm::reverse(list));
    while (!pending.empty())
      if (unsigned loop = representative(pending.pop_back_val()); loops[loop].parts.empty())
        found.push_back(loop);
      else
        llvm::append_range(pending, llvm::reverse(loops[loop].parts));
    return found;
  }

  /// Two accounts of one dimension. From where their sizes do not divide, both are needed whole.
  void unify(ArrayRef<unsigned> first, ArrayRef<unsigned> second) {
    Loops a(first), b(second);
    while (a = current(a), b = current(b), !a.empty() && !b.empty()) {
      if (loops[a[0]].size < loops[b[0]].size)
        std::swap(a, b);
      int64_t larger = loops[a[0]].size, smaller = loops[b[0]].size;
      if (larger % smaller != 0)
        break;
      if (larger != smaller) {
        bool isWhole = loops[a[0]].isWhole;
        SmallVector<unsigned, 2> parts = {add(smaller, isWhole), add(larger / smaller, isWhole)};
        loops[a[0]].parts = parts;
        continue;
      }
      if (a[0] != b[0]) {
        loops[b[0]].isWhole |= loops[a[0]].isWhole;
        loops[a[0]].parts = {b[0]};
      }
      a.erase(a.begin());
      b.erase(b.begin());
    }
    needWhole(a);
    needWhole(b);
  }

  void needWhole(ArrayRef<unsigned> list) {
    for (unsigned loop : current(list))
      loops[loop].isWhole = true;
  }

  /// A tensor that has one loop twice, as `x @ x.T` does, combines all of its steps.
  void needRepeatedWhole(const Shape &shape) {
    llvm::SmallDenseSet<unsigned, 8> seen;
    for (const Loops &dimension : shape)
      for (unsigned loop : current(dimension))
        loops[loop].isWhole |= !seen.insert(loop).second;
  }

  Factor factorOf(unsigned loop) const {
    return {loops[loop].size, loops[loop].isWhole ? Factor::Whole : Factor::Parallel};
  }

private:
  struct Entry {
    int64_t size;
    bool isWhole;
    /// The one that it has been joined to, or the two that it has been split into.
    SmallVector<unsigned, 2> parts;
  };

  /// Shortens the chain of joins that it follows.
  unsigned representative(unsigned loop) {
    while (loops[loop].parts.size() == 1) {
      unsigned next = loops[loop].parts[0];
      if (loops[next].parts.size() == 1)
        loops[loop].parts[0] = loops[next].parts[0];
      loop = next;
    }
    return loop;
  }

  std::vector<Entry> loops;
};

class FunctionLoops {
public:
  void addOp(Operation *op, const std::optional<Factors> &own) {
    auto needWhole = [&](Value value) {
      for (const LoopNest::Loops &dimension : shapeOf(value))
        nest.needWhole(dimension);
    };
    forEachCapture(op, [&](OpOperand &use) { needWhole(use.get()); });
    auto values = llvm::concat<Value>(ValueRange(op->getOperands()), ValueRange(op->getResults()));
    if (!own || !llvm::all_of(values, [](Value value) { return isStaticTensor(value.getType()); }))
      return (void)llvm::for_each(values, needWhole);

    auto added = llvm::map_to_vector(own->factors, [&](Factor factor) {
      return nest.add(factor.size, factor.role != Factor::Parallel);
    });
    for (auto [value, tensor] :
         llvm::zip(values, llvm::concat<const Factors::OfTensor>(own->operands, own->results))) {
      // Each use of a splat could as well have a constant of its own.
      if (SplatElementsAttr splat; matchPattern(value, m_Constant(&splat)))
        continue;
      for (auto [dimension, factors] : llvm::zip(shapeOf(value), tensor))
        nest.unify(dimension, llvm::map_to_vector(factors, [&](unsigned f) { return added[f]; }));
    }
  }

  Factors between(ValueRange arguments, ValueRange results) {
    for (auto &[value, shape] : shapes)
      nest.needRepeatedWhole(shape);
    Factors found;
    DenseMap<unsigned, unsigned> factorOfLoop;
    auto describe = [&](Value value) {
      Factors::OfTensor tensor;
      llvm::SmallDenseSet<unsigned, 8> seen;
      for (const LoopNest::Loops &dimension : shapeOf(value)) {
        tensor.emplace_back();
        for (unsigned loop : nest.current(dimension)) {
          unsigned next = found.factors.size();
          unsigned factor =
              seen.insert(loop).second ? factorOfLoop.try_emplace(loop, next).first->second : next;
          if (factor == next)
            found.factors.push_back(nest.factorOf(loop));
          tensor.back().push_back(factor);
        }
      }
      return tensor;
    };
    llvm::append_range(found.operands, llvm::map_range(arguments, describe));
    llvm::append_range(found.results, llvm::map_range(results, describe));
    return found;
  }

private:
  LoopNest::Shape shapeOf(Value value) {
    auto [entry, isNew] = shapes.try_emplace(value);
    if (isNew && isStaticTensor(value.getType()))
      for (int64_t size : stablehlo::tensorType(value).getShape())
        entry->second.push_back(size == 1 ? LoopNest::Loops()
                                          : LoopNest::Loops{nest.add(size, false)});
    return entry->second;
  }

  LoopNest nest;
  DenseMap<Value, LoopNest::Shape> shapes;
};

/// The op, if the function is one product of its arguments, whose partial results may be added.
Operation *soleProduct(Block &body) {
  Operation *op = body.back().getPrevNode();
  bool isSole = isa_and_present<stablehlo::DotGeneralOp>(op) &&
                llvm::equal(op->getOperands(), body.getArguments()) &&
                llvm::equal(op->getResults(), body.back().getOperands()) &&
                !stablehlo::isQuantized(op->getResult(0).getType());
  return isSole ? op : nullptr;
}

} // namespace

std::optional<Factors> FunctionFactors::of(func::FuncOp function, int depth) {
  constexpr int kDeepestCall = 64;
  if (auto found = known.find(function); found != known.end())
    return found->second;
  if (!function || depth > kDeepestCall || !function.getBody().hasOneBlock() ||
      !llvm::all_of(function.getArgumentTypes(), isStaticTensor) ||
      !llvm::all_of(function.getResultTypes(), isStaticTensor) ||
      callees.summarize(function).recursive)
    return std::nullopt;
  Block &body = function.front();
  if (Operation *product = soleProduct(body))
    return factorsOf(product);

  FunctionLoops loops;
  for (Operation &op : body.without_terminator())
    loops.addOp(&op, calleeName(&op) ? of(callees.calleeOf(&op), depth + 1) : factorsOf(&op));
  return known[function] = loops.between(body.getArguments(), body.back().getOperands());
}

} // namespace hlokit
