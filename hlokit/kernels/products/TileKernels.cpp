#include "hlokit/kernels/products/TileKernels.h"

#include "hlokit/kernels/Vectors.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace hlokit::products {
namespace {

/// How the products of two vectors of words are added to a vector of sums.
template <typename T>
struct PlainTerms {
  using Word = T;
  using Stored = T;
  static constexpr int group = 1;
  static constexpr bool hasExcess = false, prefetchesRhs = false;

  template <typename V>
  [[gnu::always_inline]] static void add(V &sum, const V &a, const V &b) {
    sum += a * b;
  }
};

template <typename T, typename StoredRhs>
struct InPlaceTerms : PlainTerms<T> {
  using Stored = StoredRhs;
  static constexpr bool prefetchesRhs = true;
};

#ifdef __x86_64__
struct ShortPairs : PlainTerms<uint32_t> {
  static constexpr int group = 2;
  using V4 = Vector<Word, 4>;
  using V8 = Vector<Word, 8>;
  using V16 = Vector<Word, 16>;

  static void add(V4 &sum, const V4 &a, const V4 &b) {
    sum += V4(_mm_madd_epi16(__m128i(a), __m128i(b)));
  }
  [[gnu::target("avx2")]] static void add(V8 &sum, const V8 &a, const V8 &b) {
    sum += V8(_mm256_madd_epi16(__m256i(a), __m256i(b)));
  }
  [[gnu::target(HLOKIT_AVX512)]] static void add(V16 &sum, const V16 &a, const V16 &b) {
    sum += V16(_mm512_madd_epi16(__m512i(a), __m512i(b)));
  }
};

/// VNNI multiplies unsigned bytes by signed ones, so the first are shifted by 128.
struct ByteQuads : PlainTerms<uint32_t>, Avx512Vectors {
  static constexpr int group = 4;
  static constexpr bool hasExcess = true;
  using V = Vector<Word, 16>;

  [[gnu::target(HLOKIT_AVX512 ",avx512vnni")]] static void add(V &sum, const V &a, const V &b) {
    sum = V(_mm512_dpbusd_epi32(__m512i(sum), __m512i(a ^ 0x80808080), __m512i(b)));
  }
  template <auto kernel>
  [[gnu::target(HLOKIT_AVX512 ",avx512vnni"), gnu::flatten]] static void run(const Tile &tile) {
    kernel(tile);
  }
};

struct BFloatPairs : PlainTerms<float>, Avx512Vectors {
  static constexpr int group = 2;
  using V = Vector<Word, 16>;

  [[gnu::target(HLOKIT_AVX512 ",avx512bf16")]] static void add(V &sum, const V &a, const V &b) {
    sum = _mm512_dpbf16_ps(sum, __m512bh(a), __m512bh(b));
  }
  template <auto kernel>
  [[gnu::target(HLOKIT_AVX512 ",avx512bf16"), gnu::flatten]] static void run(const Tile &tile) {
    kernel(tile);
  }
};
#endif

template <typename Isa, typename Terms, int rows, int vectors>
[[gnu::always_inline]] inline void multiplyTile(const Tile &tile) {
  using Word = typename Terms::Word;
  using Stored = typename Terms::Stored;
  constexpr int lanes = Isa::bytes / sizeof(Word);
  using V = Vector<Word, lanes>;
  constexpr int rhsAhead = 768;

  int64_t count = tile.outRows.size(), known = tile.lhsRows.size();
  const std::byte *lhs[rows], *next[8] = {};
#pragma GCC unroll 6
  for (int64_t i = 0; i < rows; ++i) {
    lhs[i] = tile.lhs + tile.lhsRows[std::min(i, count - 1)];
#pragma GCC unroll 8
    for (int j = 0; j < vectors; ++j)
      __builtin_prefetch(tile.out + tile.outRows[std::min(i, count - 1)] + j * sizeof(V), 1);
  }
  bool hasNext = rows == tileRows && known > count;
  if (hasNext)
    for (int64_t i = 0; i < 8; ++i)
      next[i] = tile.lhs + tile.lhsRows[std::min(tileRows + i % tileRows, known - 1)];

  V sums[rows][vectors] = {};
  for (size_t k = 0; k < tile.lhsSteps.size(); ++k) {
    const std::byte *rhs = tile.rhs + tile.rhsSteps[k];
    int64_t step = tile.lhsSteps[k];
    if (hasNext)
      __builtin_prefetch(next[k % 8] + step);
    if constexpr (Terms::prefetchesRhs)
      for (size_t line = 0; line < vectors * lanes * sizeof(Stored); line += 64)
        __builtin_prefetch(rhs + rhsAhead + line, 0, 2);
    V b[vectors];
#pragma GCC unroll 8
    for (int j = 0; j < vectors; ++j)
      b[j] = loadConverted<Word, lanes, Stored>(rhs + j * lanes * sizeof(Stored));
#pragma GCC unroll 6
    for (int i = 0; i < rows; ++i) {
      using Bits = std::conditional_t<sizeof(Word) == 4, uint32_t, uint64_t>;
      V a = V(Vector<Bits, lanes>{} + loadUnaligned<Bits>(lhs[i] + step));
#pragma GCC unroll 8
      for (int j = 0; j < vectors; ++j)
        Terms::add(sums[i][j], a, b[j]);
    }
  }

  // Copies, since for all the compiler knows a store could change the tile.
  const std::byte *excess = Terms::hasExcess ? tile.excess : nullptr;
  bool adds = tile.adds;
#pragma GCC unroll 6
  for (int i = 0; i < rows; ++i) {
    if (i == rows - 1 && count < rows)
      break;
    std::byte *out = tile.out + tile.outRows[i];
#pragma GCC unroll 8
    for (int j = 0; j < vectors; ++j) {
      V sum = excess ? sums[i][j] - loadUnaligned<V>(excess + j * sizeof(V)) : sums[i][j];
      std::byte *to = out + j * sizeof(V);
      storeUnaligned(to, adds ? loadUnaligned<V>(to) + sum : sum);
    }
  }
}

template <typename Isa>
constexpr int widestTile = Isa::registers / 8;

template <typename Isa, typename Terms, int vectors>
constexpr KernelsByRows kernelsByRows() {
  if constexpr (vectors > widestTile<Isa>)
    return {};
  else
    return {{Isa::template run<multiplyTile<Isa, Terms, 1, vectors>>,
             Isa::template run<multiplyTile<Isa, Terms, 2, vectors>>,
             Isa::template run<multiplyTile<Isa, Terms, 4, vectors>>,
             Isa::template run<multiplyTile<Isa, Terms, 6, vectors>>}};
}

template <typename Isa, typename Terms, ElementType operandType>
constexpr TileKernels kernelsOf = {operandType,
                                   Terms::group,
                                   Terms::hasExcess,
                                   Isa::bytes / sizeof(typename Terms::Word),
                                   widestTile<Isa>,
                                   {kernelsByRows<Isa, Terms, 1>(), kernelsByRows<Isa, Terms, 2>(),
                                    kernelsByRows<Isa, Terms, 3>(),
                                    kernelsByRows<Isa, Terms, 4>()}};

#ifdef __x86_64__
bool fitsSigned(ElementType type, int bits) {
  return isInteger(type) && bitWidth(type) + isUnsigned(type) <= bits;
}

const TileKernels *groupedTileKernels(ElementType lhs, ElementType rhs, ElementType type) {
  using enum ElementType;
  bool hasAvx512 = instructionSet() == InstructionSet::Avx512;
  // Intel's processors take longer over this instruction than over two multiplications in f32.
  if (type == F32 && lhs == BF16 && rhs == BF16 && hasAvx512 &&
      __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd"))
    return &kernelsOf<BFloatPairs, BFloatPairs, BF16>;
  if ((type != I32 && type != U32) || !fitsSigned(lhs, 16) || !fitsSigned(rhs, 16))
    return nullptr;
  if (fitsSigned(lhs, 8) && fitsSigned(rhs, 8) && hasAvx512 && __builtin_cpu_supports("avx512vnni"))
    return &kernelsOf<ByteQuads, ByteQuads, I8>;
  return withVectors([]<typename Isa>(Isa) { return &kernelsOf<Isa, ShortPairs, I16>; });
}
#endif

template <typename Isa, typename T>
[[gnu::always_inline]] inline void interleave(const std::byte *from, int64_t wordRows,
                                              std::byte *to) {
  constexpr int group = 4 / sizeof(T), lanes = Isa::bytes / 4, columns = lanes * widestTile<Isa>;
  for (; wordRows > 0; --wordRows, from += 4 * columns, to += 4 * columns)
#pragma GCC unroll 4
    for (int j = 0; j < columns; j += lanes) {
      Vector<uint32_t, lanes> words = {};
#pragma GCC unroll 4
      for (int i = 0; i < group; ++i)
        words |= loadConverted<uint32_t, lanes, T>(from + (i * columns + j) * sizeof(T))
                 << 8 * sizeof(T) * i;
      storeUnaligned(to + 4 * j, words);
    }
}

} // namespace

const TileKernels &plainTileKernels(ElementType type) {
  using enum ElementType;
  return *withVectors([&]<typename Isa>(Isa) {
    switch (type) {
    case F32:
      return &kernelsOf<Isa, PlainTerms<float>, F32>;
    case F64:
      return &kernelsOf<Isa, PlainTerms<double>, F64>;
    case I32:
      return &kernelsOf<Isa, PlainTerms<uint32_t>, I32>;
    case U32:
      return &kernelsOf<Isa, PlainTerms<uint32_t>, U32>;
    case I64:
      return &kernelsOf<Isa, PlainTerms<uint64_t>, I64>;
    default:
      return &kernelsOf<Isa, PlainTerms<uint64_t>, U64>;
    }
  });
}

const TileKernels &tileKernelsFor([[maybe_unused]] ElementType lhs,
                                  [[maybe_unused]] ElementType rhs, ElementType type) {
#ifdef __x86_64__
  if (const TileKernels *grouped = groupedTileKernels(lhs, rhs, type))
    return *grouped;
#endif
  return plainTileKernels(type);
}

const InPlaceKernels *inPlaceTileKernels(ElementType stored, ElementType type) {
  return withVectors([&]<typename Isa>(Isa) {
    return withArithmeticOf(type, [&]<typename T>(T) {
      auto reading = []<typename Stored>(Stored) {
        using Terms = InPlaceTerms<T, Stored>;
        static constexpr InPlaceKernels kernels = {
            kernelsByRows<Isa, Terms, widestTile<Isa>>(),
            Isa::template run<multiplyTile<Isa, Terms, 1, rowVectors>>};
        return &kernels;
      };
      return stored == type ? reading(T()) : withNarrowType<Isa, T>(stored, reading);
    });
  });
}

void interleaveRows(const std::byte *from, int64_t group, int64_t wordRows, std::byte *to) {
  withVectors([&]<typename Isa>(Isa) {
    if (group == 2)
      Isa::template run<interleave<Isa, uint16_t>>(from, wordRows, to);
    else
      Isa::template run<interleave<Isa, uint8_t>>(from, wordRows, to);
  });
}

} // namespace hlokit::products
