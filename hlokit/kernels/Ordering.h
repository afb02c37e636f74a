#pragma once

#include "hlokit/kernels/Reducer.h"
#include "hlokit/kernels/View.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace hlokit {

/// How the elements of one array are ranked. Floats follow the total order of IEEE 754, apart from
/// what is set here.
struct Ordering {
  bool isDescending = false;
  bool zerosAreEqual = false;
  /// NaNs of either sign are equal, and larger than all else.
  bool nansAreLargest = false;

  bool operator==(const Ordering &) const = default;
};

/// Dense rows of a real compute type, which are its last dimension.
struct SortKey {
  View rows;
  Ordering ordering;
};

/// Writes the positions in the whole array of the first `count` elements of each row, once that is
/// sorted by each key in turn and then by position.
void rankRows(llvm::ArrayRef<SortKey> keys, int64_t count, int64_t *positions,
              llvm::function_ref<void()> checkCancelled);

/// Writes two indices for each of some dense rows of a real compute type, none of them empty: those
/// of the first and the last element that is its `Maximum` or `Minimum`, or NaN if it has any.
void findExtremes(const View &rows, Reducer reducer, int64_t *indices);

/// The same for a dense matrix of f32 with short rows, which are taken side by side. It writes the
/// extreme of each and the label of its first place. Of 0 and -0, it keeps the first or the last.
struct ShortRowExtremes {
  void find(const View &rows, const int32_t *labels, float *extremes, int32_t *places) const;

  static constexpr int64_t longestRow = 31;
  Reducer reducer;
  bool keepsLastZero;
};

/// A stable sort that stays within bounds even if `less` is no consistent order.
void mergeSort(llvm::MutableArrayRef<int64_t> positions,
               llvm::function_ref<bool(int64_t, int64_t)> less);

} // namespace hlokit
