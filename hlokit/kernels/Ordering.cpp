#include "hlokit/kernels/Ordering.h"

#include "hlokit/kernels/Parallel.h"
#include "hlokit/kernels/Vectors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace hlokit {
namespace {

/// An unsigned number that sorts as the element should.
template <typename T>
[[gnu::always_inline]] inline auto rankOf(T value, Ordering ordering) {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  constexpr Bits sign = Bits(1) << (8 * sizeof(Bits) - 1);
  Bits bits = 0;
  if constexpr (std::floating_point<T>) {
    bits = std::bit_cast<Bits>(ordering.zerosAreEqual && value == 0 ? T(0) : value);
    bits = bits & sign ? ~bits : bits | sign;
    if (ordering.nansAreLargest && std::isnan(value))
      bits = ~Bits(0);
  } else {
    bits = std::is_signed_v<T> ? Bits(value) ^ sign : Bits(value);
  }
  return ordering.isDescending ? Bits(~bits) : bits;
}

struct Entry {
  uint64_t rank;
  int64_t position;

  bool operator<(const Entry &other) const {
    return rank != other.rank ? rank < other.rank : position < other.position;
  }
};
using Entries = llvm::MutableArrayRef<Entry>;

void assignRanks(const SortKey &key, Entries entries) {
  withComputeType(key.rows.type, [&]<typename T>(T) {
    if constexpr (!ComplexNumber<T>)
      for (Entry &entry : entries)
        entry.rank = rankOf(key.rows.data<T>()[entry.position], key.ordering);
  });
}

/// Sorts by one byte of the ranks at a time, and skips bytes in which they all agree.
void radixSort(Entries entries) {
  uint64_t differing = 0;
  for (const Entry &entry : entries)
    differing |= entry.rank ^ entries[0].rank;
  std::vector<Entry> spare(entries.size());
  Entries from = entries, to = spare;
  for (int shift = 0; shift < 64; shift += 8) {
    if ((differing >> shift & 255) == 0)
      continue;
    int64_t starts[257] = {};
    for (const Entry &entry : from)
      ++starts[(entry.rank >> shift & 255) + 1];
    for (int digit = 1; digit < 256; ++digit)
      starts[digit] += starts[digit - 1];
    for (const Entry &entry : from)
      to[starts[entry.rank >> shift & 255]++] = entry;
    std::swap(from, to);
  }
  if (from.data() != entries.data())
    std::copy(from.begin(), from.end(), entries.begin());
}

/// Entries come in the order of their positions.
void sortEntries(llvm::ArrayRef<SortKey> keys, Entries entries) {
  assignRanks(keys[0], entries);
  if (entries.size() > 64)
    radixSort(entries);
  else
    std::sort(entries.begin(), entries.end());
  if (keys.size() == 1)
    return;
  while (!entries.empty()) {
    size_t ties = 1;
    while (ties < entries.size() && entries[ties].rank == entries[0].rank)
      ++ties;
    if (ties > 1)
      sortEntries(keys.drop_front(), entries.take_front(ties));
    entries = entries.drop_front(ties);
  }
}

/// How many elements a vector loop looks at before a scalar one looks closer.
constexpr int64_t scanLength = 64;

/// Leaves the first `count` entries of a row in `best`, in order. Once there are that many, an
/// element must beat the last of them, which few do.
template <typename T>
void selectFirst(const T *elements, int64_t first, int64_t length, Ordering ordering, int64_t count,
                 std::vector<Entry> &best) {
  using Rank = decltype(rankOf(T(), ordering));
  auto keepBest = [&] {
    std::nth_element(best.begin(), best.begin() + count - 1, best.end());
    best.resize(count);
    return Rank(best.back().rank);
  };
  best.clear();
  for (int64_t i = first; i < first + count; ++i)
    best.push_back({rankOf(elements[i], ordering), i});
  Rank bar = keepBest(), ranks[scanLength];
  for (int64_t start = first + count; start < first + length; start += scanLength) {
    int64_t size = std::min(scanLength, first + length - start);
    Rank lowest = bar;
    for (int64_t i = 0; i < size; ++i) {
      ranks[i] = rankOf(elements[start + i], ordering);
      lowest = ranks[i] < lowest ? ranks[i] : lowest;
    }
    for (int64_t i = 0; lowest < bar && i < size; ++i)
      if (ranks[i] < bar)
        best.push_back({ranks[i], start + i});
    if (std::ssize(best) >= 2 * count)
      bar = keepBest();
  }
  keepBest();
  std::sort(best.begin(), best.end());
}

/// Leaves at least the first `count` entries of a row in `entries`, in order.
void rankRow(llvm::ArrayRef<SortKey> keys, int64_t row, int64_t count,
             std::vector<Entry> &entries) {
  const View &rows = keys[0].rows;
  int64_t length = rows.shape.back();
  if (keys.size() == 1 && count < length / 8)
    return withComputeType(rows.type, [&]<typename T>(T) {
      if constexpr (!ComplexNumber<T>)
        vectorized<selectFirst<T>>()(rows.data<T>(), row * length, length, keys[0].ordering, count,
                                     entries);
    });
  entries.resize(length);
  for (int64_t i = 0; i < length; ++i)
    entries[i].position = row * length + i;
  sortEntries(keys, entries);
}

/// The first and the last index of `extreme`. That is NaN if any element is.
template <typename T>
std::pair<int64_t, int64_t> findEnds(const T *row, int64_t length, T extreme) {
  auto matches = [&](int64_t i) { return (row[i] == extreme) | std::isnan(row[i]); };
  auto hasMatch = [&](int64_t start) {
    int32_t found = 0;
    for (int64_t i = 0; i < scanLength; ++i)
      found |= matches(start + i);
    return found;
  };
  int64_t first = 0, end = length;
  while (first + scanLength < length && !hasMatch(first))
    first += scanLength;
  while (end > scanLength && !hasMatch(end - scanLength))
    end -= scanLength;
  while (!matches(first))
    ++first;
  while (!matches(end - 1))
    --end;
  return {first, end - 1};
}

constexpr int64_t stripRows = 256;

/// `strip` has `stripRows` elements of each column, and the results have room for as many.
template <typename Isa>
[[gnu::always_inline]] inline void findInStrip(const float *strip, llvm::ArrayRef<int32_t> labels,
                                               int64_t count, ShortRowExtremes rule,
                                               float *extremes, int32_t *places) {
  constexpr int lanes = Isa::bytes / sizeof(float);
  using Floats = Vector<float, lanes>;
  bool isMaximum = rule.reducer == Reducer::Maximum;
  int32_t takesEqual = rule.keepsLastZero;
  for (int64_t row = 0; row < count; row += lanes) {
    auto columnAt = [&](size_t column) __attribute__((always_inline)) {
      return loadUnaligned<Floats>(
          reinterpret_cast<const std::byte *>(strip + column * stripRows + row));
    };
    Floats best = columnAt(0);
    auto place = Vector<int32_t, lanes>{} + labels[0];
    for (size_t column = 1; column < labels.size(); ++column) {
      Floats other = columnAt(column);
      // NOLINTNEXTLINE(misc-redundant-expression): a NaN is never beaten.
      auto isBetter = ~(isMaximum ? other <= best : other >= best) & (best == best);
      place = isBetter ? labels[column] : place;
      best = (isBetter | ((other == best) & -takesEqual)) ? other : best;
    }
    std::memcpy(extremes + row, &best, sizeof(best));
    std::memcpy(places + row, &place, sizeof(place));
  }
}

} // namespace

void findExtremes(const View &rows, Reducer reducer, int64_t *indices) {
  int64_t length = rows.shape.back();
  withComputeType(rows.type, [&]<typename T>(T) {
    if constexpr (!ComplexNumber<T>)
      parallelFor(rows.size() / length, 1 + 32768 / length, [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          const T *elements = rows.data<T>() + row * length;
          T extreme;
          reduce(reducer, rows.type, elements, 1, length, 1, nullptr, &extreme);
          std::tie(indices[2 * row], indices[2 * row + 1]) =
              vectorized<findEnds<T>>()(elements, length, extreme);
        }
      });
  });
}

void ShortRowExtremes::find(const View &rows, const int32_t *labels, float *extremes,
                            int32_t *places) const {
  int64_t length = rows.shape[1];
  parallelFor(rows.shape[0], 32768 / length, [&](int64_t first, int64_t end) {
    alignas(64) float strip[longestRow * stripRows], bests[stripRows];
    alignas(64) int32_t found[stripRows];
    for (; first < end; first += stripRows) {
      int64_t count = std::min(stripRows, end - first);
      if (count < stripRows)
        std::fill_n(strip, length * stripRows, 0);
      std::byte *start = rows.bytes + first * length * sizeof(float);
      copy({rows.type, start, {length, count}, {1, length}},
           {rows.type, reinterpret_cast<std::byte *>(strip), {length, count}, {stripRows, 1}});
      withVectors([&]<typename Isa>(Isa) {
        Isa::template run<findInStrip<Isa>>(strip, llvm::ArrayRef(labels, length), count, *this,
                                            bests, found);
      });
      std::copy_n(bests, count, extremes + first);
      std::copy_n(found, count, places + first);
    }
  });
}

void rankRows(llvm::ArrayRef<SortKey> keys, int64_t count, int64_t *positions,
              llvm::function_ref<void()> checkCancelled) {
  const View &first = keys[0].rows;
  if (first.size() == 0 || count == 0)
    return;
  int64_t length = first.shape.back(), grain = 1 + 4096 / length;
  parallelFor(first.size() / length, grain, [&](int64_t begin, int64_t end) {
    std::vector<Entry> entries;
    for (int64_t row = begin; row < end; ++row) {
      if ((row - begin) % grain == 0)
        checkCancelled();
      rankRow(keys, row, count, entries);
      for (int64_t i = 0; i < count; ++i)
        positions[row * count + i] = entries[i].position;
    }
  });
}

void mergeSort(llvm::MutableArrayRef<int64_t> positions,
               llvm::function_ref<bool(int64_t, int64_t)> less) {
  if (positions.size() < 2)
    return;
  auto front = positions.take_front(positions.size() / 2), back = positions.slice(front.size());
  mergeSort(front, less);
  mergeSort(back, less);
  llvm::SmallVector<int64_t, 16> merged(positions.size());
  std::merge(front.begin(), front.end(), back.begin(), back.end(), merged.begin(), less);
  std::copy(merged.begin(), merged.end(), positions.begin());
}

} // namespace hlokit
