#pragma once

#include "hlokit/raising/Piece.h"

namespace hlokit::raising {

/// Whether `scalar` is the dynamic length of the piece's rows: it is converted from the sizes of
/// tensors that have the rows, or from those to which the piece broadcasts along them.
bool isRowLength(const Formula &formula, const Piece &piece, mlir::Value scalar);

} // namespace hlokit::raising
