#pragma once

#include "hlokit/raising/formulas/Judge.h"

namespace hlokit::raising {

/// Whether each corner of a row-wise candidate is shown not to matter, or is the definition's own.
/// `rows` are probe rows of all sizes.
bool areCornersAccountedFor(const Contest &contest, const Samples &rows);

} // namespace hlokit::raising
