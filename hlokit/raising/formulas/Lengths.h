#pragma once

#include "hlokit/raising/Piece.h"

namespace hlokit::raising {

/// Whether `scalar` is the dynamic length of the piece's rows: it is converted from the size of a
/// tensor that has the rows, or from the size to which the piece broadcasts along them.
bool isRowLength(const Formula &formula, const Piece &piece, mlir::Value scalar);

} // namespace hlokit::raising
