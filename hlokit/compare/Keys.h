#pragma once

#include "hlokit/arrays/Npy.h"

// Which array of an archive is meant for which argument. `names` has an entry for each argument,
// which may be empty.

namespace hlokit {

/// Puts the arrays in the order of the arguments, and drops the others, if their keys pick one for
/// each: by name, or by a number such as arr_0 or in0. Otherwise they stay in their own order.
/// Throws RunError if a key says that this order is wrong.
void orderByKeys(std::vector<Array> &arrays, llvm::ArrayRef<std::string> names);

/// For one archive among several, whose numbers count only within it: sorts the arrays if all are
/// numbered, and forgets the keys that are no names.
void resolveNumberedKeys(std::vector<Array> &arrays, llvm::ArrayRef<std::string> names);

} // namespace hlokit
