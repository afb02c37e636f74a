#pragma once

#include "hlokit/raising/Axes.h"

namespace hlokit::raising {

/// Where an attention's axes occur in the program.
struct AxisEvidence {
  /// Those that the first and the second contraction sum over.
  AxisList depth, keys;
  /// The tensors that q, k and v come from, before any broadcast.
  Index sources[3];
  /// The keys as the first contraction reads them, which may be broadcast.
  Index keysAsRead;
  Index weights, result;
};

/// The part that each axis plays in `hlokit.attention`.
struct AxisRoles {
  AxisList batch, keyHeads, heads, queries, keys, depth, width;

  /// Of q, k or v.
  Index operand(unsigned number) const {
    return number == 0 ? Index{batch, heads, queries, depth}
                       : Index{batch, keyHeads, keys, number == 1 ? depth : width};
  }
  Index scores() const { return {batch, heads, queries, keys}; }
  Index result() const { return {batch, heads, queries, width}; }
};

/// Sorts the axes of the scores into batch, heads and queries. Any sorting in which k and v vary
/// only with batch and heads is right; this looks for the one that the model's author meant.
///
/// Take q [b][t][m g][d], and k [b][s][m][d] and v [b][s][m][e], which are repeated along g. The
/// weights are [b][m g][t][s].
///
///   1. The contractions sum over d and s, so these are the depth and the keys.
///   2. Of the other axes of the weights, k or v varies with b and m. The last, m, is the key
///      heads, and b is the batch. A single one would be the batch only if q began with it.
///   3. That leaves g and t. The last dimension of the weights that holds only such axes is [t],
///      the queries. The rest, g, makes the heads [m g]: g query heads share a key head.
///   4. What the result has beyond these, e, is the width of the values.
AxisRoles assignAxes(const Axes &axes, const AxisEvidence &evidence);

} // namespace hlokit::raising
