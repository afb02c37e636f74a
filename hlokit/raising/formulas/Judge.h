#pragma once

#include "hlokit/catalogue/Formulas.h"
#include "hlokit/raising/Piece.h"

#include <map>

namespace hlokit::raising {

/// What a probe may be run with. Each formula of the catalogue has all, in this order.
enum Role : unsigned { kData, kScale, kBias, kLength, kNumber, kRoles };

/// A candidate beside a definition, with the inputs of both in the order of `Role`.
struct Contest {
  /// x, a neutral scale and bias, the length of a row and the number.
  llvm::SmallVector<Samples, kRoles> inputsFor(const Samples &x) const;
  Samples actual(const Samples &x) const { return candidate.run(inputsFor(x), {share}); }
  Samples expected(const Samples &x) const { return definition.run(inputsFor(x), {share}); }

  const catalogue::FormulaSpec &spec;
  const Probe &definition;
  Probe candidate;
  double share;
  /// The largest finite x, and the relative error with which constants may have been rounded.
  double limit, roundoff;
  double number = 0;
};

/// How far a contest's two sides are apart.
struct Difference {
  double error = 0;
  /// Empty if they are one operation.
  std::string reason = {};
  /// Whether they have so little in common that no one would ask why.
  bool isFar = false;
};

Difference compareOnNumbers(const Contest &contest);
Difference compareOnRows(const Contest &contest);

/// One way to take a piece as a formula of the catalogue.
struct Reading {
  const catalogue::FormulaSpec *spec;
  llvm::StringRef word;
  float number;
  /// Which inputs of the piece they are; 0 where the program has none.
  unsigned scale, bias;
};

struct Verdict {
  /// In the order of the catalogue.
  llvm::SmallVector<Reading, 2> readings;
  /// Without any, the operation that it comes nearest to, if one is near.
  llvm::StringRef nearest;
  Difference difference;
};

/// Tells which formulas of the catalogue a piece computes. The layers of a model repeat, so it
/// remembers each verdict.
class Judge {
public:
  /// The piece's inputs are x, up to two parameters, and this many that are the length of a row.
  const Verdict &verdictOn(const Piece &piece, size_t lengths = 0);

private:
  struct Definition {
    const catalogue::FormulaSpec *spec;
    llvm::StringRef word;
    Probe probe;
  };

  void readDefinitions(mlir::MLIRContext *context);
  Verdict decide(const Piece &piece, const Probe &probe, size_t lengths) const;

  std::vector<Definition> definitions;
  std::map<std::vector<uint64_t>, Verdict> verdicts;
};

} // namespace hlokit::raising
