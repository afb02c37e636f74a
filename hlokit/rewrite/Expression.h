#pragma once

#include "hlokit/rewrite/Builder.h"

#include <limits>

namespace hlokit::expr {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// The tensors of one elementwise computation. They share a shape, and so their constants.
class ExprScope {
public:
  ExprScope(TensorBuilder &builder, Sizes sizes) : builder(builder), sizes(std::move(sizes)) {}

  mlir::Value constant(mlir::TypedAttr element);

  TensorBuilder &builder;

private:
  Sizes sizes;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
};

/// A tensor in a formula, or a number that takes the type of whatever it is combined with.
/// Arithmetic on it emits ops.
class Expr {
public:
  Expr(double number) : number(number) {}
  Expr(ExprScope &scope, mlir::Value value) : scope(&scope), value(value) {}

  /// This, or a constant like `other` if this is a number.
  Expr like(const Expr &other) const;
  Expr withBits(const llvm::APInt &bits) const;
  Expr as(mlir::Type element) const;
  Expr bitcast(mlir::Type element) const;

  mlir::Type element() const;
  bool isDouble() const { return element().isF64(); }
  bool isComplex() const { return mlir::isa<mlir::ComplexType>(element()); }

  ExprScope *scope = nullptr;
  mlir::Value value;

private:
  double number = 0;
};

/// The StableHLO op of this mnemonic, whose result type follows from its operands.
Expr apply(llvm::StringRef mnemonic, llvm::ArrayRef<Expr> operands);
Expr compare(mlir::stablehlo::ComparisonDirection direction, Expr a, Expr b);
Expr select(Expr condition, Expr onTrue, Expr onFalse);

inline Expr operator+(Expr a, Expr b) { return apply("add", {a, b}); }
inline Expr operator-(Expr a, Expr b) { return apply("subtract", {a, b}); }
inline Expr operator*(Expr a, Expr b) { return apply("multiply", {a, b}); }
inline Expr operator/(Expr a, Expr b) { return apply("divide", {a, b}); }
inline Expr operator&(Expr a, Expr b) { return apply("and", {a, b}); }
inline Expr operator|(Expr a, Expr b) { return apply("or", {a, b}); }
inline Expr operator>>(Expr a, Expr b) { return apply("shift_right_logical", {a, b}); }
inline Expr operator-(Expr x) { return apply("negate", {x}); }

using enum mlir::stablehlo::ComparisonDirection;
inline Expr operator==(Expr a, Expr b) { return compare(EQ, a, b); }
inline Expr operator!=(Expr a, Expr b) { return compare(NE, a, b); }
inline Expr operator<(Expr a, Expr b) { return compare(LT, a, b); }
inline Expr operator<=(Expr a, Expr b) { return compare(LE, a, b); }
inline Expr operator>(Expr a, Expr b) { return compare(GT, a, b); }
inline Expr operator>=(Expr a, Expr b) { return compare(GE, a, b); }
inline Expr isNan(Expr x) { return compare(NE, x, x); }

inline Expr abs(Expr x) { return apply("abs", {x}); }
inline Expr sign(Expr x) { return apply("sign", {x}); }
inline Expr floor(Expr x) { return apply("floor", {x}); }
inline Expr round(Expr x) { return apply("round_nearest_even", {x}); }
inline Expr min(Expr a, Expr b) { return apply("minimum", {a, b}); }
inline Expr max(Expr a, Expr b) { return apply("maximum", {a, b}); }
inline Expr sqrt(Expr x) { return apply("sqrt", {x}); }
inline Expr pow(Expr a, Expr b) { return apply("power", {a, b}); }
inline Expr exp(Expr x) { return apply("exponential", {x}); }
inline Expr expm1(Expr x) { return apply("exponential_minus_one", {x}); }
inline Expr log(Expr x) { return apply("log", {x}); }
inline Expr log1p(Expr x) { return apply("log_plus_one", {x}); }
inline Expr sin(Expr x) { return apply("sine", {x}); }
inline Expr cos(Expr x) { return apply("cosine", {x}); }
inline Expr atan2(Expr y, Expr x) { return apply("atan2", {y, x}); }
inline Expr real(Expr z) { return apply("real", {z}); }
inline Expr imag(Expr z) { return apply("imag", {z}); }
inline Expr complex(Expr x, Expr y) { return apply("complex", {x, y}); }
inline Expr hypot(Expr x, Expr y) { return abs(complex(x, y)); }

/// A polynomial in `x - origin`, for each precision, with the highest power first.
struct Polynomial {
  Expr operator()(Expr x) const;

  double origin;
  std::initializer_list<double> forSingle, forDouble;
};

} // namespace hlokit::expr
