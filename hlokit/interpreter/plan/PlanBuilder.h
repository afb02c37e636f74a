#pragma once

#include "hlokit/interpreter/plan/Operations.h"
#include "hlokit/interpreter/plan/StepGraph.h"
#include "hlokit/kernels/Cast.h"
#include "mlir/IR/SymbolTable.h"

#include <deque>

namespace hlokit {

/// The plans of an entry point and of all that it calls. Planning throws OpError.
class Program {
public:
  /// Under `keepsComposites` each composite stays a step of its own, to be timed or observed.
  Program(const UserKernels &kernels, bool keepsComposites)
      : kernels(kernels), keepsComposites(keepsComposites) {}

  const Plan &planEntry(mlir::func::FuncOp function);

  /// A plan from the op's operands to its results.
  const Plan &planSingleOp(mlir::Operation *op);

private:
  friend class PlanBuilder;

  /// Only queues the function, so that long chains of calls take no stack.
  const Plan &requestFunction(mlir::func::FuncOp function);
  void planRequested();
  /// `declaredTypeOf`, worked out once for each type.
  DeclaredType declared(mlir::Type leaf, Quantized as = Quantized::Stored);

  const UserKernels &kernels;
  const bool keepsComposites;
  std::deque<Plan> plans;
  llvm::DenseMap<mlir::Operation *, Plan *> functions;
  std::vector<mlir::func::FuncOp> requested;
  llvm::DenseMap<mlir::Operation *, int> inlinedSizes;
  llvm::DenseMap<mlir::Attribute, Tensor> constants;
  llvm::DenseMap<std::pair<mlir::Type, Quantized>, DeclaredType> declaredTypes;
  mlir::SymbolTableCollection symbols;
};

/// Turns the ops of one function or region into a graph, and that into a plan.
class PlanBuilder final : public Planner {
public:
  PlanBuilder(Program &program, Plan &plan) : program(program), plan(plan) {}

  void buildRegion(mlir::Region &region);
  void buildSingleOp(mlir::Operation *single);

  Body planRegion(mlir::Region &region) override;
  Body planFunction(llvm::StringRef symbol) override;
  ElementType typeOf(mlir::Value value) const override;

private:
  using Values = StepGraph::Values;
  using Scope = llvm::DenseMap<mlir::Value, Values>;

  // PlanBuilder.cpp: values and steps.
  void addRegion(mlir::Region &region);
  void finish();
  int addValue(DeclaredType type);
  int addConstant(Tensor tensor, mlir::RankedTensorType shape);
  Values addValues(mlir::TypeRange types, Quantized as = Quantized::Stored);
  Values lookUp(mlir::Value value);
  Values lookUp(mlir::ValueRange values);
  void defineResults(llvm::ArrayRef<int> leaves);
  void addStep(Step step, Values operands, Values results);
  void addPlannedStep(const Operations::Entry &entry);
  Values addBlock(mlir::Block &block);
  void addOp(mlir::Operation *next);
  bool addAlias();

  // Calls.cpp
  bool addCall();
  bool addUnrolledLoop();
  mlir::func::FuncOp findFunction(mlir::Operation *user, llvm::StringRef symbol);
  int inlinedSize(mlir::func::FuncOp function, int depth);
  int inlinedSize(mlir::Block &block, int depth);

  // Elementwise.cpp
  int addLoop(Loop loop, Values operands, ElementType resultType, int64_t parameter = 0);
  int addConvert(int value, ElementType type);
  int addArithmetic(const Registry::ChooseLoop &choose, Values operands, ElementType resultType);
  int addCompare(Values operands);
  int addLoops(llvm::StringRef name, const Operations::Entry *entry, Values operands);
  void addElementwise(const Operations::Entry *entry);

  // Quantization.cpp
  Values expressedOperands();
  void defineExpressedResults(Values results);
  int addScalar(ElementType type, double value);
  int addDequantize(int value, mlir::Type type);
  int addQuantize(int value, mlir::Type type);
  int addQuantizationParameter(int like, mlir::Type type, bool isScale, ElementType as);

  ElementType elementOf(int value) const { return graph.values[value].type.element; }

  Program &program;
  Plan &plan;
  StepGraph graph;
  Scope scope;
  /// The outside values that the graph's captures are the leaves of.
  llvm::SmallVector<mlir::Value> captured;

  /// The op that is being added, what its step sees of quantized values, and its regions' captures.
  mlir::Operation *op = nullptr;
  Quantized quantized = Quantized::Stored;
  Values regionCaptures;
  /// The condition and the body of the op, if it is a `while`.
  std::vector<StepGraph> loopGraphs;
  bool isLoopBody = false;
  /// How many inlined calls deep it is.
  int inlineDepth = 0;
  /// Whether the op may be invalid for the types that its operands have been given.
  bool mustVerify = false;
};

/// What is left of the types when tuples and futures are taken apart.
llvm::SmallVector<mlir::Type> leavesOf(mlir::TypeRange types);

/// Throws RunError if the interpreter has no tensors of such a type.
DeclaredType declaredTypeOf(mlir::Type leaf, Quantized as = Quantized::Stored);

/// The same for `!shape.shape` and its like; nothing for other types.
std::optional<DeclaredType> declaredShapeType(mlir::Type type);

/// Whether the op's results are its operands.
bool isIdentity(mlir::Operation *op);

/// Moves the operands out, so that whatever runs on them may reuse their memory.
Tensors takeOperands(Call &call);

/// The step of an identity.
void forwardOperands(Call &call);

/// To hold while making types or attributes. Only a context without locks of its own needs one.
std::unique_lock<std::mutex> lockContext(mlir::MLIRContext *context);

/// Makes `step` first verify `op` on the shapes that its operands turn out to have.
Step verifyingShapes(mlir::Operation *op, Step step);

} // namespace hlokit
