#pragma once

#include "hlokit/rewrite/Builder.h"
#include "hlokit/transforms/simplify/Values.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"

// A rule is a function from an op to the value that can replace it, or to null:
//
//   Value addOfNegation(AddOp op, RuleBuilder &builder) {
//     auto negation = producer<NegOp>(op.getRhs());
//     return negation ? builder.emit<SubtractOp>(op.getLhs(), negation.getOperand()) : Value();
//   }
//
// It only builds. The RuleSet replaces the op, and only if the type is the same and the op's
// annotations find a place; otherwise it takes back what was built. No rule is asked about
// quantized arithmetic.

namespace hlokit::simplify {

struct SimplifySettings {
  int64_t elementLimit = 65536;
  /// Whether to fold arithmetic that a back end might round otherwise.
  bool mayFoldFloats = true;
  /// Whether a result of the program may be -0 where it was 0.
  bool mayDropZeroSigns = true;
  /// Whether a folded result may have more elements than the operands have.
  bool mayGrowConstants = true;
  bool assumesPureCalls = false;
  /// The functions that the program refers to; null where other functions may not be looked at.
  const llvm::DenseSet<mlir::StringAttr> *calledFunctions = nullptr;
};

/// Builds just before one op, at its location.
class RuleBuilder : public TensorBuilder {
public:
  RuleBuilder(mlir::Operation *op, const SimplifySettings &settings)
      : TensorBuilder(op->getLoc(), op), settings(settings) {}

  /// An op like `op` and at its location, with other operands and perhaps another shape.
  mlir::Operation *remake(mlir::Operation *op, mlir::ValueRange operands);
  mlir::Value remake(mlir::Operation *op, mlir::ValueRange operands, llvm::ArrayRef<int64_t> shape);

  mlir::Value constant(mlir::SplatElementsAttr splat, llvm::ArrayRef<int64_t> shape);
  /// A scalar, repeated to fill a static type.
  mlir::Value fill(mlir::Value scalar, mlir::Type type);

  const SimplifySettings &settings;
};

/// All the rules of a pass as one pattern, so that each op is looked over once.
class RuleSet : public mlir::RewritePattern {
public:
  template <typename OpType>
  using RuleOf = mlir::Value (*)(OpType, RuleBuilder &);

  /// Changes an op with regions through the rewriter, and never sees an annotated one.
  template <typename OpType>
  using EditOf = mlir::LogicalResult (*)(OpType, mlir::PatternRewriter &, const SimplifySettings &);

  RuleSet(mlir::MLIRContext *context, const SimplifySettings &settings,
          mlir::PatternBenefit benefit);

  /// A rule that takes an `Operation *` is for the ops that are listed.
  template <typename... Listed, typename OpType>
  void add(RuleOf<OpType> rule) {
    for (mlir::TypeID kind : kindsOf<OpType, Listed...>())
      rules[kind].push_back([rule](mlir::Operation *op, RuleBuilder &builder) {
        return rule(as<OpType>(op), builder);
      });
  }

  template <typename... Listed, typename OpType>
  void add(EditOf<OpType> edit) {
    for (mlir::TypeID kind : kindsOf<OpType, Listed...>())
      edits[kind].push_back([edit](mlir::Operation *op, auto &rewriter, const auto &settings) {
        return edit(as<OpType>(op), rewriter, settings);
      });
  }

  /// These are tried before the rules for one kind of op.
  void addForAll(RuleOf<mlir::Operation *> rule) { generalRules.push_back(rule); }
  /// Makes the interpreter the first to be asked.
  void addFolding() { folds = true; }

  mlir::LogicalResult matchAndRewrite(mlir::Operation *op,
                                      mlir::PatternRewriter &rewriter) const override;

private:
  using AnyRule = std::function<mlir::Value(mlir::Operation *, RuleBuilder &)>;
  using AnyEdit = std::function<mlir::LogicalResult(mlir::Operation *, mlir::PatternRewriter &,
                                                    const SimplifySettings &)>;

  template <typename OpType, typename... Listed>
  static llvm::SmallVector<mlir::TypeID> kindsOf() {
    if constexpr (sizeof...(Listed) == 0)
      return {mlir::TypeID::get<OpType>()};
    else
      return {mlir::TypeID::get<Listed>()...};
  }

  template <typename OpType>
  static OpType as(mlir::Operation *op) {
    if constexpr (std::is_pointer_v<OpType>)
      return op;
    else
      return mlir::cast<OpType>(op);
  }

  mlir::LogicalResult editParent(mlir::Operation *end, mlir::PatternRewriter &rewriter) const;

  SimplifySettings settings;
  bool folds = false;
  llvm::SmallVector<AnyRule> generalRules;
  llvm::DenseMap<mlir::TypeID, std::vector<AnyRule>> rules;
  llvm::DenseMap<mlir::TypeID, std::vector<AnyEdit>> edits;
};

// The families, each in the file of its name.
void addArithmeticRules(RuleSet &rules);
void addBranchRules(RuleSet &rules);
void addContractionRules(RuleSet &rules);
void addCrossingRules(RuleSet &rules);
void addDynamicRules(RuleSet &rules);
void addIdentityRules(RuleSet &rules);
void addJoinRules(RuleSet &rules);
void addLaneRules(RuleSet &rules);
void addLayoutRules(RuleSet &rules);
void addLoopRules(RuleSet &rules);
void addReductionRules(RuleSet &rules);
void addSliceRules(RuleSet &rules);

} // namespace hlokit::simplify
