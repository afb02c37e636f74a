#pragma once

#include "hlokit/raising/Raiser.h"
#include "hlokit/raising/attention/Roles.h"
#include "hlokit/raising/attention/Scores.h"

#include <map>

namespace hlokit::raising {

enum class MaskShape { Unknown, LowerTriangle, AllTrue };

/// A tensor that is the same along each diagonal. An entry holds from its `key - query` up to that
/// of the next, so the lower triangle is {lowest: 1, 1: 0} whatever the sizes.
using Diagonals = std::map<int64_t, double>;

/// Works out the masks of one function that follow from positions and constants alone.
class MaskReader {
public:
  explicit MaskReader(Raiser &raiser) : raiser(raiser) {}

  /// Of the mask that is true where all of `masks` hold.
  MaskShape shapeOfMask(const Axes &axes, const AxisRoles &roles, llvm::ArrayRef<Condition> masks);

private:
  Raiser &raiser;
  /// Layers share their mask. By its value, and by the roles and sizes of its dimensions.
  std::map<std::pair<void *, std::vector<int64_t>>, Diagonals> known;
};

} // namespace hlokit::raising
