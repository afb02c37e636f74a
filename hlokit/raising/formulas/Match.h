#pragma once

#include "hlokit/raising/Raiser.h"
#include "hlokit/raising/formulas/Judge.h"

namespace hlokit::raising {

/// How the axes of a row-wise piece lie in the operands of one formula of the catalogue.
struct Placement {
  /// Of x and of the result, and of the scale and the bias.
  Index index, parameters = {};
  /// Those that tell the rows.
  llvm::SmallVector<mlir::NamedAttribute, 2> attributes = {};
};

/// Nothing if the rows or the parameters lie otherwise than the reading's operation has them.
std::optional<Placement> place(Raiser &raiser, Formula &formula, const Piece &piece,
                               const Reading &reading);

/// Notes the nearest miss of a verdict that has no reading. Returns whether it has one.
bool isKnownFormula(Raiser &raiser, const Verdict &verdict);

/// Whether a piece that computes the reading's formula is to be raised.
bool isToRaise(Raiser &raiser, const Piece &piece, const Reading &reading);

CompositeInfo announceReading(Raiser &raiser, const Piece &piece, const Reading &reading,
                              llvm::ArrayRef<mlir::NamedAttribute> ofRows = {});

} // namespace hlokit::raising
