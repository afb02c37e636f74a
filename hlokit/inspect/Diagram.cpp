#include "hlokit/inspect/Diagram.h"

#include "hlokit/analysis/Ports.h"
#include "hlokit/inspect/CompositeTree.h"
#include "hlokit/inspect/Repeats.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/support/Text.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

using Kind = Diagram::Kind;

/// A picture may grow to the first size, or to the last if it would otherwise show next to nothing.
constexpr size_t kGlanceableNodes = 60, kBareNodes = 8, kReadableNodes = 250;
constexpr unsigned kMostDepth = 32;
/// Boxes can take time to open and still add few nodes.
constexpr int64_t kMostVisits = 5'000'000;
/// The source of a value that is not drawn.
constexpr int kNowhere = -1;

bool isControlFlow(Operation *op) { return isa<WhileOp, IfOp, CaseOp>(op); }

Kind kindOf(Operation *op) {
  if (isa<CompositeOp>(op))
    return Kind::Composite;
  if (isa<func::CallOp, CustomCallOp>(op) || isControlFlow(op))
    return Kind::Call;
  return isa<DotGeneralOp, DotOp, ConvolutionOp, DynamicConvOp>(op) ? Kind::HeavyOp : Kind::Op;
}

std::string labelOf(Operation *op) {
  if (auto composite = dyn_cast<CompositeOp>(op))
    return printable(composite.getName(), 60);
  if (auto call = dyn_cast<func::CallOp>(op))
    return "@" + printable(call.getCallee(), 60);
  if (auto call = dyn_cast<CustomCallOp>(op))
    return "custom_call " + printable(call.getCallTargetName(), 60);
  StringRef name = op->getName().getStringRef();
  name.consume_front("stablehlo.");
  if (isa<ReduceOp, ReduceWindowOp, AllReduceOp>(op))
    if (Block &body = op->getRegion(0).front(); llvm::hasNItems(body, 2))
      return (name + " " + labelOf(&body.front())).str();
  return printable(name, 60);
}

/// Ops with the same look may stand for each other in a repeated layer. Layers differ in their
/// weights, in where they slice them from a stack, in the names of their functions, and in the
/// identities that markers and collectives carry.
size_t lookOf(Operation *op) {
  llvm::hash_code look = llvm::hash_combine(labelOf(op), TypeRange(op->getResultTypes()));
  if (isa<ConstantOp, SliceOp>(op))
    return look;
  for (StringAttr name : op->getName().getAttributeNames())
    if (Attribute value = op->getAttr(name);
        value && !isa<SymbolRefAttr, ChannelHandleAttr>(value) && name != "backend_config" &&
        name != "called_computations")
      look = llvm::hash_combine(look, name, value);
  return look;
}

/// The operands, and the values that regions capture.
SmallVector<Value> inputsOf(Operation *op) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  SmallVector<Value> inputs(op->getOperands());
  llvm::append_range(inputs, captured);
  return inputs;
}

class DiagramBuilder {
public:
  DiagramBuilder(func::FuncOp entry, bool showsAll, size_t mostNodes)
      : entry(entry), symbols(entry->getParentOp()), showsAll(showsAll), mostNodes(mostNodes) {}

  /// Nothing if it has too many nodes.
  std::optional<Diagram> build(unsigned depth) {
    diagram = {};
    hasClosedBoxes = false;
    visits = 0;
    SmallVector<int> arguments;
    for (auto [i, type] : llvm::enumerate(entry.getArgumentTypes())) {
      arguments.push_back(add(Kind::Input, nameOr(argumentName(entry, i), "input ", i), -1));
      diagram.nodes.back().type = type;
    }
    Scope scope;
    SmallVector<int> results = addRegion(entry.getBody(), arguments, scope, -1, depth);
    for (auto [i, source] : llvm::enumerate(results))
      connect(source, add(Kind::Output, nameOr(resultName(entry, i), "output ", i), -1),
              entry.getResultTypes()[i]);
    if (isTooLarge())
      return std::nullopt;
    return std::move(diagram);
  }

  bool couldOpenMore() const { return hasClosedBoxes; }

private:
  /// The node that each value comes from, in one application of a function.
  using Scope = DenseMap<Value, int>;

  /// The ops of a block that are drawn.
  struct Sequence {
    SmallVector<Operation *> ops;
    std::vector<Stage> stages;
  };

  static std::string nameOr(StringRef name, StringRef prefix, unsigned index) {
    return name.empty() ? prefix.str() + std::to_string(index) : printable(name, 40);
  }

  bool isTooLarge() const {
    return diagram.nodes.size() > mostNodes + entry.getNumArguments() || visits > kMostVisits;
  }

  int add(Kind kind, std::string label, int parent, bool isBox = false) {
    diagram.nodes.push_back({kind, std::move(label), parent, isBox});
    return diagram.nodes.size() - 1;
  }

  void connect(int from, int to, Type type) {
    if (from != kNowhere)
      diagram.edges.push_back({from, to, type});
  }

  bool isLookedThrough(Operation *op) const {
    return !showsAll && isa_and_present<ReshapeOp, TransposeOp, BroadcastInDimOp, ConvertOp,
                                        DynamicReshapeOp, DynamicBroadcastInDimOp>(op);
  }

  /// The value before any ops that are looked through.
  Value origin(Value value) const { return origins.lookup_or(value, value); }
  int sourceOf(Value value, const Scope &scope) const {
    return scope.lookup_or(origin(value), kNowhere);
  }

  Sequence select(Block &block, const Scope &scope) {
    Sequence sequence;
    DenseMap<Operation *, int> positions;
    for (Operation &op : block.without_terminator()) {
      ++visits;
      if (isLookedThrough(&op)) {
        Value before = origin(op.getOperand(0));
        origins[op.getResult(0)] = before;
        continue;
      }
      Stage stage{lookOf(&op), {}};
      bool isVariable = false;
      for (Value input : inputsOf(&op)) {
        stage.producers.push_back(positions.lookup_or(origin(input).getDefiningOp(), -1));
        isVariable |= stage.producers.back() >= 0 || sourceOf(input, scope) != kNowhere;
      }
      // In a program without inputs, constants are all there is to see.
      if (isVariable || showsAll || isa<CompositeOp, CustomCallOp>(op) ||
          !entry.getNumArguments()) {
        positions[&op] = sequence.ops.size();
        sequence.ops.push_back(&op);
        sequence.stages.push_back(std::move(stage));
      }
    }
    return sequence;
  }

  /// Returns the sources of what the region returns.
  SmallVector<int> addRegion(Region &region, ArrayRef<int> arguments, Scope &scope, int box,
                             unsigned depth) {
    if (region.empty())
      return {};
    for (auto [argument, source] : llvm::zip(region.getArguments(), arguments))
      scope[argument] = source;
    for (Block &block : region) {
      Sequence sequence = select(block, scope);
      addStages(sequence, 0, sequence.ops.size(), scope, box, depth);
    }
    return llvm::map_to_vector(region.back().back().getOperands(),
                               [&](Value result) { return sourceOf(result, scope); });
  }

  void addStages(const Sequence &sequence, int begin, int end, Scope &scope, int box,
                 unsigned depth) {
    int next = begin;
    auto addOpsUpTo = [&](int last) {
      for (; next < last && !isTooLarge(); ++next)
        addOp(sequence.ops[next], scope, box, depth);
    };
    for (Repeat repeat :
         showsAll ? std::vector<Repeat>() : findRepeats(sequence.stages, begin, end)) {
      addOpsUpTo(repeat.start);
      int inner = add(Kind::Repeat, std::to_string(repeat.count) + " times", box, /*isBox=*/true);
      addStages(sequence, repeat.start, repeat.start + repeat.length, scope, inner, depth);
      // What a later run makes seems to come from the same op of the first.
      for (next = repeat.start + repeat.length; next < repeat.end(); ++next)
        for (auto [result, model] : llvm::zip(sequence.ops[next]->getResults(),
                                              sequence.ops[next - repeat.length]->getResults()))
          scope.insert({result, sourceOf(model, scope)});
    }
    addOpsUpTo(end);
  }

  void addOp(Operation *op, Scope &scope, int box, unsigned depth) {
    func::FuncOp callee = Callees(symbols).calleeOf(op);
    bool canOpen = isControlFlow(op) || (callee && !callee.isExternal());
    hasClosedBoxes |= canOpen && depth == 0;
    auto operands = llvm::map_to_vector(op->getOperands(),
                                        [&](Value operand) { return sourceOf(operand, scope); });

    int node = add(kindOf(op), labelOf(op), box, canOpen && depth > 0);
    if (!diagram.nodes[node].isBox) {
      for (Value input : inputsOf(op))
        connect(sourceOf(input, scope), node, input.getType());
    } else if (callee) {
      Scope inner;
      SmallVector<int> results = addRegion(callee.getBody(), operands, inner, node, depth - 1);
      for (auto [result, source] : llvm::zip(op->getResults(), results))
        scope[result] = source;
      return;
    } else {
      node = addControlFlow(op, operands, scope, node, depth - 1);
    }
    for (Value result : op->getResults())
      scope[result] = node;
  }

  /// Returns the node at which the regions meet again.
  int addControlFlow(Operation *op, ArrayRef<int> operands, Scope &scope, int box, unsigned depth) {
    int end = add(Kind::Call, "end " + labelOf(op), box);
    if (!isa<WhileOp>(op))
      connect(operands.front(), end, op->getOperand(0).getType());
    for (Region &region : op->getRegions()) {
      SmallVector<int> results = addRegion(region, operands, scope, box, depth);
      for (auto [source, type] : llvm::zip(results, region.back().back().getOperandTypes()))
        connect(source, end, type);
    }
    return end;
  }

  mutable func::FuncOp entry;
  SymbolTable symbols;
  bool showsAll;
  size_t mostNodes;
  DenseMap<Value, Value> origins;
  Diagram diagram;
  bool hasClosedBoxes = false;
  int64_t visits = 0;
};

} // namespace

FailureOr<Diagram> buildDiagram(func::FuncOp function, DiagramOptions options, size_t mostNodes) {
  DiagramBuilder builder(function, options.showsAll, mostNodes);
  std::optional<Diagram> diagram = builder.build(std::min(options.depth.value_or(0), kMostDepth));
  if (!diagram)
    return function.emitError() << "the drawing would have more nodes than the limit of "
                                << mostNodes << "; lower --depth, or write a .dot file";
  for (unsigned depth = 1; !options.depth && builder.couldOpenMore() && depth <= kMostDepth;
       ++depth) {
    std::optional<Diagram> deeper = builder.build(depth);
    auto innerSize = [&](const Diagram &drawn) {
      return drawn.nodes.size() - function.getNumArguments() - function.getNumResults();
    };
    if (!deeper || innerSize(*deeper) >
                       (innerSize(*diagram) <= kBareNodes ? kReadableNodes : kGlanceableNodes))
      break;
    diagram = std::move(deeper);
  }
  return std::move(*diagram);
}

} // namespace hlokit
