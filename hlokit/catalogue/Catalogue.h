#pragma once

#include "hlokit/analysis/Factors.h"
#include "hlokit/rewrite/Builder.h"

// What each `hlokit.*` composite means: its signature, its definition and its sharding rule.

namespace hlokit::catalogue {

constexpr llvm::StringLiteral kPrefix = "hlokit.";

struct OperandSpec {
  llvm::StringRef name;
  /// Flags of `stablehlo::Elements`.
  unsigned elements = mlir::stablehlo::Elements::Float;
  bool isOptional = false;
};

struct AttributeSpec {
  /// An axis is a dimension of the first operand. Lists are dense tensors, and `Axes` ascend.
  enum Form { Number, Integer, Integers, Flag, Word, Axis, Axes };

  llvm::StringRef name;
  Form form;
  bool isOptional = false;
  /// What a `Word` may be.
  std::vector<llvm::StringRef> words = {};
};

struct Signature {
  /// Without `hlokit.`.
  llvm::StringRef name;
  /// What it computes, in Markdown, for the reference page.
  llvm::StringRef summary;
  std::vector<OperandSpec> operands;
  std::vector<AttributeSpec> attributes;
  unsigned results = 1;
};

/// One operation. An elementwise or row-wise one is a row of the table in Formulas.cpp; any other
/// is a subclass in a file of its own, which `entries` lists.
class Entry : public Signature {
public:
  explicit Entry(Signature signature) : Signature(std::move(signature)) {}
  virtual ~Entry() = default;

  /// The rules that the signature does not state. The composite keeps those that it does.
  virtual mlir::LogicalResult checkShapes(const mlir::stablehlo::Rules &rules,
                                          mlir::stablehlo::CompositeOp op) const = 0;

  /// The results for a valid composite, from `operands`, whose floats have one type.
  virtual llvm::SmallVector<mlir::Value, 2> define(TensorBuilder &builder,
                                                   mlir::stablehlo::CompositeOp op,
                                                   llvm::ArrayRef<mlir::Value> operands) const = 0;

  /// For a valid composite.
  virtual Factors factors(mlir::stablehlo::CompositeOp op) const = 0;
};

llvm::ArrayRef<const Entry *> entries();

/// By a composite's name, such as `hlokit.gelu`; null if there is none.
const Entry *lookup(llvm::StringRef name);

/// Reports an error at a composite of the catalogue that does not keep its signature. Whatever
/// relies on the meaning of a name asks this first. Other composites pass.
mlir::LogicalResult verify(mlir::stablehlo::CompositeOp op);
/// The same for each composite inside `root`.
mlir::LogicalResult verifyAll(mlir::Operation *root);

/// Whether the composite is of the catalogue and keeps its signature. Reports nothing.
bool isValid(mlir::stablehlo::CompositeOp op);

/// Builds what a valid composite means, for `operands` of its types. The ops compute in f32 at
/// least, and give the types of its results.
llvm::SmallVector<mlir::Value, 2>
buildDefinition(TensorBuilder &builder, mlir::stablehlo::CompositeOp op, mlir::ValueRange operands);

/// The sharding rule: a part along a parallel factor is the same operation with the same
/// attributes. Nothing unless the composite is valid.
std::optional<Factors> factorsOf(mlir::stablehlo::CompositeOp op);

/// The value of an attribute of a valid composite: of a `Number`, and of an integer or a list.
double numberOf(mlir::stablehlo::CompositeOp op, llvm::StringRef name, double ifAbsent = 0);
llvm::SmallVector<int64_t> integersOf(mlir::stablehlo::CompositeOp op, llvm::StringRef name);
bool flagOf(mlir::stablehlo::CompositeOp op, llvm::StringRef name);

} // namespace hlokit::catalogue
