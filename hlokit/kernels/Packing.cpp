#include "hlokit/kernels/Packing.h"

#include "hlokit/kernels/Cast.h"
#include "hlokit/kernels/Offsets.h"
#include "hlokit/kernels/Transposing.h"
#include "llvm/Support/MathExtras.h"

namespace hlokit {
namespace {

struct Transfer {
  ScatteredMatrix from, to;
  int64_t width;

  int64_t rowCount() const { return from.rows.size(); }
  int64_t columnCount() const { return from.columns.size(); }

  void exchangeRowsAndColumns() {
    std::swap(from.rows, from.columns);
    std::swap(to.rows, to.columns);
  }
};

/// Neighbours that lie side by side in memory.
struct Run {
  int64_t first, count;
};

/// Splits the indices into runs that are unbroken in both lists.
void findRuns(ByteOffsets a, ByteOffsets b, int64_t width, std::vector<Run> &runs) {
  constexpr int64_t leap = 16;
  auto gapBefore = [&](int64_t i) { return (a[i] - a[i - 1] - width) | (b[i] - b[i - 1] - width); };
  auto canLeapFrom = [&](int64_t first) {
    int64_t gaps = 0;
    for (int64_t i = 0; i < leap; ++i)
      gaps |= gapBefore(first + i);
    return gaps == 0;
  };
  runs.clear();
  for (int64_t first = 0, end = 0; first < a.size(); first = end) {
    for (++end; end + leap <= a.size() && canLeapFrom(end);)
      end += leap;
    while (end < a.size() && gapBefore(end) == 0)
      ++end;
    runs.push_back({first, end - first});
  }
}

/// How many of the first few offsets follow the one before directly in both lists.
int countNeighbours(ByteOffsets a, ByteOffsets b, int64_t width) {
  int count = 0;
  for (size_t i = 1; i < std::min<size_t>(a.size(), 17); ++i)
    count += a[i] - a[i - 1] == width && b[i] - b[i - 1] == width;
  return count;
}

/// Memory is read in this many places at a time, which the processor can follow.
constexpr int64_t rowsAtOnce = 8;

/// Copies one run of columns in some rows, by moves of `piece` bytes of which the last may overlap.
template <int piece>
[[gnu::always_inline]] inline void copyRun(const Transfer &transfer, Run rows, Run columns) {
  int64_t last = columns.count * transfer.width - piece;
  if constexpr (piece > 1)
    if (last < 0)
      return copyRun<piece / 2>(transfer, rows, columns);
  const std::byte *from = transfer.from.bytes + transfer.from.columns[columns.first];
  std::byte *to = transfer.to.bytes + transfer.to.columns[columns.first];
  const int64_t *fromRows = transfer.from.rows.data(), *toRows = transfer.to.rows.data();
  for (int64_t i = rows.first, lastRow = transfer.rowCount() - 1; i < rows.first + rows.count;
       ++i) {
    const std::byte *source = from + fromRows[i];
    const std::byte *later = from + fromRows[std::min(i + rowsAtOnce, lastRow)];
    std::byte *target = to + toRows[i];
    for (int64_t at = 0; at < last; at += piece) {
      __builtin_prefetch(later + at);
      std::memcpy(target + at, source + at, piece);
    }
    __builtin_prefetch(later + last);
    std::memcpy(target + last, source + last, piece);
  }
}

template <typename Isa>
[[gnu::always_inline]] inline void copyRuns(const Transfer &transfer, llvm::ArrayRef<Run> runs) {
  for (int64_t row = 0; row < transfer.rowCount(); row += rowsAtOnce)
    for (Run columns : runs)
      copyRun<Isa::bytes>(transfer, {row, std::min(rowsAtOnce, transfer.rowCount() - row)},
                          columns);
}

template <typename T>
void copyElements(const Transfer &transfer, Run rows, Run columns) {
  const int64_t *from = &transfer.from.columns[columns.first];
  const int64_t *to = &transfer.to.columns[columns.first];
  for (int64_t i = rows.first; i < rows.first + rows.count; ++i) {
    const std::byte *source = transfer.from.bytes + transfer.from.rows[i];
    std::byte *target = transfer.to.bytes + transfer.to.rows[i];
#pragma GCC unroll 4
    for (int64_t j = 0; j < columns.count; ++j)
      std::memcpy(target + to[j], source + from[j], sizeof(T));
  }
}

/// For rows that are neighbours in the source, and columns that are in the target. The last squares
/// may overlap those before.
template <typename T, int n>
[[gnu::always_inline]] inline void transposeRuns(const Transfer &transfer, Run rows, Run columns) {
  if (rows.count < n || columns.count < n) {
    if constexpr (n > 4)
      transposeRuns<T, 4>(transfer, rows, columns);
    else
      copyElements<T>(transfer, rows, columns);
    return;
  }
  for (int64_t j = 0; j < columns.count; j += n)
    for (int64_t i = 0; i < rows.count; i += n) {
      int64_t row = rows.first + std::min(i, rows.count - n);
      int64_t column = columns.first + std::min(j, columns.count - n);
      const std::byte *from = transfer.from.bytes + transfer.from.rows[row];
      std::byte *to = transfer.to.bytes + transfer.to.columns[column];
      const int64_t *fromLines = &transfer.from.columns[column], *toLines = &transfer.to.rows[row];
      transposeSquare<T, n>([=](int line) { return from + fromLines[line]; },
                            [=](int line) { return to + toLines[line]; });
    }
}

template <typename T>
void copyAs(Transfer transfer) {
  auto alike = [&] {
    return countNeighbours(transfer.from.columns, transfer.to.columns, sizeof(T));
  };
  auto crossed = [&] {
    return std::min(countNeighbours(transfer.from.rows, transfer.from.rows, sizeof(T)),
                    countNeighbours(transfer.to.columns, transfer.to.columns, sizeof(T)));
  };
  // Rows and columns may change places, so the order with the longest runs is taken.
  auto merit = [&] { return std::tuple(std::max(2 * alike(), crossed()), transfer.columnCount()); };
  auto before = merit();
  transfer.exchangeRowsAndColumns();
  if (merit() <= before)
    transfer.exchangeRowsAndColumns();

  thread_local std::vector<Run> rowRuns, columnRuns;
  if (alike() >= 3 && 2 * alike() >= crossed()) {
    vectorized<findRuns>()(transfer.from.columns, transfer.to.columns, sizeof(T), columnRuns);
    withVectors([&]<typename Isa>(Isa) {
      Isa::template run<copyRuns<Isa>, const Transfer &>(transfer, llvm::ArrayRef(columnRuns));
    });
  } else if (crossed() >= 3) {
    vectorized<findRuns>()(transfer.from.rows, transfer.from.rows, sizeof(T), rowRuns);
    vectorized<findRuns>()(transfer.to.columns, transfer.to.columns, sizeof(T), columnRuns);
    withVectors([&]<typename Isa>(Isa) {
      constexpr int n = std::min<int>(Isa::registers / 2, Isa::bytes / sizeof(T));
      for (Run columns : columnRuns)
        for (Run rows : rowRuns)
          Isa::template run<transposeRuns<T, n>, const Transfer &>(transfer, rows, columns);
    });
  } else {
    copyElements<T>(transfer, {0, transfer.rowCount()}, {0, transfer.columnCount()});
  }
}

void packStored(const ScatteredMatrix &from, int64_t height, int64_t panelWidth, std::byte *to) {
  thread_local OffsetTable rows, columns;
  int64_t width = byteWidth(from.type), rowBytes = panelWidth * width;
  int64_t count = from.columns.size(), panels = llvm::divideCeil(count, panelWidth);
  int64_t panelBytes = height * rowBytes, filledBytes = from.rows.size() * rowBytes;
  if (count % panelWidth)
    std::memset(to + (panels - 1) * panelBytes, 0, filledBytes);
  for (int64_t panel = 0; panel < panels && filledBytes < panelBytes; ++panel)
    std::memset(to + panel * panelBytes + filledBytes, 0, panelBytes - filledBytes);
  copyScattered(from, {from.type, to, rows.even(from.rows.size(), rowBytes),
                       columns.list({panels, panelWidth}, {panelBytes, width}, 0, count)});
}

} // namespace

std::byte *Scratch::reserve(int64_t bytes) {
  size_t count = bytes / sizeof(Line) + 1;
  if (lines.size() < count)
    lines = std::vector<Line>(count);
  return lines.front().bytes;
}

ByteOffsets OffsetTable::list(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides,
                              int64_t first, int64_t count) {
  bool isEven = shape.size() == 1;
  if (isEven && count > 1 && count <= evenCount && offsets[0] == first * strides[0] &&
      offsets[1] - offsets[0] == strides[0])
    return {offsets.data(), size_t(count)};
  evenCount = isEven ? count : 0;
  if (offsets.size() < count)
    offsets.resize(count);
  listOffsets(shape, strides, first, count, offsets.data());
  return {offsets.data(), size_t(count)};
}

bool areSpacedBy(ByteOffsets offsets, int64_t stride) {
  for (size_t i = 1; i < offsets.size(); ++i)
    if (offsets[i] != offsets[i - 1] + stride)
      return false;
  return true;
}

void copyScattered(const ScatteredMatrix &from, const ScatteredMatrix &to) {
  assert(from.type == to.type && !isComplex(from.type));
  if (from.rows.empty() || from.columns.empty())
    return;
  withBitsOf(from.type, [&]<typename T>(T) {
    if constexpr (std::integral<T>)
      copyAs<T>({from, to, sizeof(T)});
  });
}

void pack(const ScatteredMatrix &from, int64_t height, int64_t panelWidth, ElementType type,
          std::byte *to) {
  if (from.type == type)
    return packStored(from, height, panelWidth, to);
  thread_local Scratch scratch;
  int64_t count = llvm::alignTo(from.columns.size(), panelWidth) * height;
  std::byte *stored = scratch.reserve(count * byteWidth(from.type));
  packStored(from, height, panelWidth, stored);
  cast(from.type, stored, type, to, count);
}

} // namespace hlokit
