#include "hlokit/kernels/Ordering.h"

#include "hlokit/kernels/Parallel.h"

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

template <typename Beats>
void keepBetter(float *__restrict extremes, int32_t *__restrict places,
                const float *__restrict others, int32_t place, int64_t count, bool takesEqual) {
  for (int64_t i = 0; i < count; ++i) {
    float best = extremes[i], other = others[i];
    int32_t before = places[i];
    bool isBetter = Beats()(other, best) || (std::isnan(other) && !std::isnan(best));
    places[i] = isBetter ? place : before;
    extremes[i] = isBetter || (takesEqual && other == best) ? other : best;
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
  constexpr int64_t stripRows = 256;
  int64_t length = rows.shape[1];
  auto keep = reducer == Reducer::Maximum ? vectorized<keepBetter<std::greater<>>>()
                                          : vectorized<keepBetter<std::less<>>>();
  parallelFor(rows.shape[0], 32768 / length, [&](int64_t first, int64_t end) {
    alignas(64) float strip[longestRow * stripRows];
    for (; first < end; first += stripRows) {
      int64_t count = std::min(stripRows, end - first);
      std::byte *start = rows.bytes + first * length * sizeof(float);
      readElements({rows.type, start, {length, count}, {1, length}}, 0, length * count, strip);
      std::copy_n(strip, count, extremes + first);
      std::fill_n(places + first, count, labels[0]);
      for (int64_t column = 1; column < length; ++column)
        keep(extremes + first, places + first, strip + column * count, labels[column], count,
             keepsLastZero);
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
