#pragma once

#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/catalogue/Rows.h"

// The operations that are one formula on each element or on each row. The formula is all that
// raising needs to find one.

namespace hlokit::catalogue {

/// What a formula is written with. All of its tensors have one shape.
struct FormulaInputs {
  expr::Expr sum(expr::Expr value) const { return rows.sum(value); }
  expr::Expr largest(expr::Expr value) const { return rows.largest(value); }
  expr::Expr mean(expr::Expr value) const { return sum(value) / length; }

  Rows &rows;
  expr::Expr x, scale = 1, bias = 0;
  /// The values of the operation's float attribute and of its string attribute.
  expr::Expr number = 0;
  llvm::StringRef word = {};
  expr::Expr length = 1;
};

/// What makes a row, and the attributes that say so.
enum class Reach {
  Element,
  /// One dimension: `axis`.
  Axis,
  /// Some dimensions: `axes`. The scale and the bias have their sizes.
  Axes,
  /// Of each item in dimension 0, all that lies in one of the `groups` of `channel_axis`. The scale
  /// and the bias have the size of that dimension.
  Groups
};

/// A float attribute, and how raising measures it.
struct MeasuredNumber {
  llvm::StringRef name;
  /// An input at which the result rises or falls with the number throughout its range.
  double showsAt = 1;
  float lowest = 0, highest = 0;
  /// With these, the formula is something simpler that is not to be given this name.
  std::vector<float> except = {};
};

struct FormulaSpec {
  llvm::StringRef name, summary;
  Reach reach = Reach::Element;
  /// The operands after x: none, a scale, or a scale and a bias.
  unsigned parameters = 0;
  MeasuredNumber number = {};
  AttributeSpec word = {};
  /// Whether x may hold -infinity, as masked scores do.
  bool takesMasked = false;
  expr::Expr (*formula)(const FormulaInputs &);
};

class FormulaEntry : public Entry {
public:
  FormulaEntry(FormulaSpec spec);

  mlir::LogicalResult checkShapes(const mlir::stablehlo::Rules &rules,
                                  mlir::stablehlo::CompositeOp op) const override;
  llvm::SmallVector<mlir::Value, 2> define(TensorBuilder &builder, mlir::stablehlo::CompositeOp op,
                                           llvm::ArrayRef<mlir::Value> operands) const override;
  Factors factors(mlir::stablehlo::CompositeOp op) const override;

  FormulaSpec spec;

private:
  /// The dimensions of x that a row runs through, and those that the scale and the bias have.
  llvm::SmallVector<int64_t> rowDimensions(mlir::stablehlo::CompositeOp op) const;
  llvm::SmallVector<int64_t> parameterDimensions(mlir::stablehlo::CompositeOp op) const;
};

/// Where two fit the same ops, raising takes the earlier.
llvm::ArrayRef<FormulaEntry> formulaEntries();

} // namespace hlokit::catalogue
