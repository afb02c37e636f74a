#include "hlokit/kernels/Fourier.h"

#include "hlokit/kernels/Packing.h"
#include "hlokit/kernels/Parallel.h"
#include "hlokit/kernels/Twiddles.h"
#include "hlokit/kernels/Vectors.h"
#include "llvm/ADT/STLExtras.h"

// Cooley and Tukey's algorithm, in place. With radices 4 and 2, a line of 8 is laid out as
// x0 x2 x4 x6 | x1 x3 x5 x7. The first stage transforms each half, and the second joins element j
// of the two, having turned the second's by j / 8 of a circle.

namespace hlokit {
namespace {

constexpr int maxRadix = 61;

/// Empty if a prime factor is above `maxRadix`, and for 1.
Dims radicesOf(int64_t length) {
  Dims radices;
  for (; length > 0 && length % 4 == 0; length /= 4)
    radices.push_back(4);
  for (int radix = 2; radix <= maxRadix; ++radix)
    for (; length > 0 && length % radix == 0; length /= radix)
      radices.push_back(radix);
  return length == 1 ? radices : Dims();
}

/// One complex number of each of several lines.
template <typename V>
struct Point {
  V re, im;

  [[gnu::always_inline]] Point operator+(const Point &z) const { return {re + z.re, im + z.im}; }
  [[gnu::always_inline]] Point operator-(const Point &z) const { return {re - z.re, im - z.im}; }
  template <typename T>
  [[gnu::always_inline]] Point operator*(std::complex<T> w) const {
    return {re * w.real() - im * w.imag(), re * w.imag() + im * w.real()};
  }
  template <std::floating_point T>
  [[gnu::always_inline]] Point operator*(T factor) const {
    return {re * factor, im * factor};
  }
  [[gnu::always_inline]] Point timesI() const { return {-im, re}; }
  [[gnu::always_inline]] Point conjugate() const { return {re, -im}; }
};

template <typename T>
std::vector<std::complex<T>> rootsAs(int64_t count, int64_t n) {
  std::vector<std::complex<double>> roots = listRoots(count, n);
  return {roots.begin(), roots.end()};
}

/// A real line of 2 n numbers is transformed as n complex ones.
template <typename T>
struct LinePlan {
  LinePlan(int64_t length, bool isReal, bool isInverse)
      : length(length), isReal(isReal), isInverse(isInverse), radices(radicesOf(length)),
        roots(rootsAs<T>(length, length)),
        halfRoots(rootsAs<T>(isReal ? length / 2 + 1 : 0, 2 * length)), places(length + 1) {
    int64_t known = 1, span = length;
    for (int64_t radix : llvm::reverse(radices)) {
      span /= radix;
      for (int64_t i = known; i < known * radix; ++i)
        places[i] = places[i - known] + span;
      known *= radix;
    }
    places[length] = length;
  }

  int64_t length;
  bool isReal, isInverse;
  Dims radices;
  std::vector<std::complex<T>> roots, halfRoots;
  /// Where each element of the input goes.
  std::vector<int64_t> places;
  /// Whether points come, and go, with the two parts of each number side by side.
  bool isInputZipped = false, isOutputZipped = false;
  /// Unless they are empty, the lines are as long as `chirp`, and are convolved.
  llvm::ArrayRef<std::complex<T>> chirp, filter;
};

/// Transforms `x` into `out[0]`, `out[span]` and so on. Element q and element `radix - q` have
/// conjugate factors, so their sum takes the cosines and their difference the sines.
template <typename P, typename T>
[[gnu::always_inline]] inline void joinOdd(P *x, int radix, const LinePlan<T> &plan,
                                           int64_t rootStep, P *out, int64_t span) {
  P total = x[0];
  for (int q = 1; q <= radix / 2; ++q) {
    P sum = x[q] + x[radix - q];
    x[radix - q] = x[q] - x[radix - q];
    total = total + (x[q] = sum);
  }
  out[0] = total;
  for (int k = 1; k <= radix / 2; ++k) {
    P even = x[0], odd = {};
    for (int q = 1, turn = k; q <= radix / 2; ++q, turn += turn + k < radix ? k : k - radix) {
      even = even + x[q] * plan.roots[turn * rootStep].real();
      odd = odd + x[radix - q] * plan.roots[turn * rootStep].imag();
    }
    out[k * span] = even + odd.timesI();
    out[(radix - k) * span] = even - odd.timesI();
  }
}

/// Joins each `radix` transforms of `span` points. `knownRadix` is the same, or 0 for any odd one.
template <int knownRadix, typename P, typename T>
[[gnu::always_inline]] inline void runStage(P *points, const LinePlan<T> &plan, int givenRadix,
                                            int64_t span) {
  int radix = knownRadix ? knownRadix : givenRadix;
  int64_t length = plan.length, blocks = length / (radix * span);
  const std::complex<T> *roots = plan.roots.data();
  for (P *block = points; block < points + length; block += radix * span)
    for (int64_t j = 0; j < span; ++j) {
      P x[knownRadix ? knownRadix : maxRadix], *at = block + j;
      x[0] = at[0];
      for (int q = 1; q < radix; ++q)
        x[q] = j == 0 ? at[q * span] : at[q * span] * roots[q * j * blocks];
      if constexpr (knownRadix == 2) {
        at[0] = x[0] + x[1];
        at[span] = x[0] - x[1];
      } else if constexpr (knownRadix == 4) {
        P a = x[0] + x[2], b = x[0] - x[2], c = x[1] + x[3], d = (x[1] - x[3]).timesI();
        at[0] = a + c;
        at[span] = b - d;
        at[2 * span] = a - c;
        at[3 * span] = b + d;
      } else {
        joinOdd(x, radix, plan, blocks * span, at, span);
      }
    }
}

template <typename P, typename T>
[[gnu::always_inline]] inline void runStages(P *points, const LinePlan<T> &plan) {
  int64_t span = 1;
  for (int radix : plan.radices) {
    if (radix == 4)
      runStage<4>(points, plan, radix, span);
    else if (radix == 2)
      runStage<2>(points, plan, radix, span);
    else if (radix == 3)
      runStage<3>(points, plan, radix, span);
    else if (radix == 5)
      runStage<5>(points, plan, radix, span);
    else
      runStage<0>(points, plan, radix, span);
    span *= radix;
  }
}

/// The way back is another forward transform, in the memory after the points, read backwards.
template <typename P, typename T>
[[gnu::always_inline]] inline void convolveWithChirp(P *points, const LinePlan<T> &plan) {
  int64_t length = plan.length;
  P *second = points + length + 1;
  for (size_t i = 0; i < plan.chirp.size(); ++i)
    points[plan.places[i]] = points[plan.places[i]] * plan.chirp[i];
  runStages(points, plan);
  for (int64_t i = 0; i < length; ++i)
    second[plan.places[i]] = points[i] * plan.filter[i];
  runStages(second, plan);
  for (size_t i = 0; i < plan.chirp.size(); ++i)
    points[i] = second[i ? length - i : 0] * (plan.chirp[i] / T(length));
}

/// Goes between the half spectrum of a real line, and the spectrum of the complex line whose parts
/// are its even and odd elements. Either way, point k comes from points k and `length - k`.
template <typename P, typename T>
[[gnu::always_inline]] inline void convertRealSpectrum(P *points, const LinePlan<T> &plan) {
  int64_t length = plan.length;
  P first = points[0];
  if (plan.isInverse) {
    points[0] = {first.re + points[length].re, first.re - points[length].re};
  } else {
    points[0] = {first.re + first.im, decltype(P::im){}};
    points[length] = {first.re - first.im, decltype(P::im){}};
  }
  for (int64_t k = 1; k <= length / 2; ++k) {
    P &low = points[plan.isInverse ? plan.places[k] : k];
    P &high = points[plan.isInverse ? plan.places[length - k] : length - k];
    T scale = plan.isInverse ? 1 : 0.5;
    std::complex<T> root = plan.isInverse ? std::conj(plan.halfRoots[k]) : -plan.halfRoots[k];
    P even = (low + high.conjugate()) * scale;
    P odd = ((low - high.conjugate()) * (root * scale)).timesI();
    low = even + odd;
    high = (even - odd).conjugate();
  }
}

template <typename Isa, typename T>
[[gnu::always_inline]] inline void transformPoints(std::byte *bytes, const LinePlan<T> &plan) {
  auto *points = reinterpret_cast<Point<Vector<T, Isa::bytes / sizeof(T)>> *>(bytes);
  for (auto *z = points; plan.isInputZipped && z <= points + plan.length; ++z)
    *z = {unzip<0>(z->re, z->im), unzip<1>(z->re, z->im)};
  if (plan.isReal && plan.isInverse)
    convertRealSpectrum(points, plan);
  if (plan.chirp.empty())
    runStages(points, plan);
  else
    convolveWithChirp(points, plan);
  if (plan.isReal && !plan.isInverse)
    convertRealSpectrum(points, plan);
  T scale = T(1) / (plan.length * (plan.isReal ? 2 : 1));
  for (int64_t i = 0; plan.isInverse && i < plan.length; ++i)
    points[i] = points[i] * scale;
  for (auto *z = points; plan.isOutputZipped && z <= points + plan.length; ++z)
    *z = {zip<0>(z->re, z->im), zip<1>(z->re, z->im)};
}

/// Pairs some lines of a view with the points, as matrices of real numbers that have a column for
/// each line. Complex lines that lie side by side are zipped: they have a column for each part.
class LineLayout {
public:
  LineLayout(const View &view, ElementType type, llvm::function_ref<int64_t(int64_t)> pointOf)
      : type(type), bytes(view.bytes), shape(llvm::ArrayRef(view.shape).drop_back()) {
    int64_t width = byteWidth(view.type), part = byteWidth(type), rowBytes = vectorBytes();
    for (int64_t stride : view.strides)
      strides.push_back(stride * width);
    int64_t step = strides.pop_back_val();
    isZipped = width > part && !shape.empty() && shape.back() >= 4 && strides.back() == width;
    if (isZipped) {
      shape.push_back(2);
      strides.push_back(part);
    }
    for (int64_t i = 0; i < view.shape.back(); ++i) {
      int64_t row = width > part ? 2 * pointOf(i) : 2 * pointOf(i / 2) + i % 2;
      for (int64_t k = 0; k < (isZipped ? 1 : width / part); ++k) {
        inLine.push_back(i * step + k * part);
        inPoints.push_back((row + k) * rowBytes);
      }
    }
  }

  ScatteredMatrix lines(int64_t first, int64_t count, OffsetTable &table) const {
    return {type, bytes, inLine, table.list(shape, strides, first << isZipped, count << isZipped)};
  }
  ScatteredMatrix points(std::byte *memory, int64_t count, OffsetTable &table) const {
    return {type, memory, inPoints, table.even(count << isZipped, byteWidth(type))};
  }

  bool isZipped;

private:
  ElementType type;
  std::byte *bytes;
  Dims shape, strides;
  std::vector<int64_t> inLine, inPoints;
};

template <typename T>
void transformLinesWith(LinePlan<T> plan, const View &from, const View &to,
                        llvm::function_ref<void()> checkCancelled) {
  ElementType type = sizeof(T) == 4 ? ElementType::F32 : ElementType::F64;
  int64_t length = plan.length;
  bool convolves = !plan.chirp.empty();
  auto kernel = withVectors([]<typename Isa>(Isa) -> void (*)(std::byte *, const LinePlan<T> &) {
    return Isa::template run<transformPoints<Isa, T>>;
  });
  LineLayout input(from, type, [&](int64_t i) { return plan.places[i]; });
  // The inverse is the forward transform read backwards.
  LineLayout output(to, type, [&](int64_t i) { return plan.isInverse && i ? length - i : i; });
  plan.isInputZipped = input.isZipped;
  plan.isOutputZipped = output.isZipped;

  int64_t lanes = vectorBytes() / sizeof(T), lineCount = from.size() / from.shape.back();
  int64_t bytes = 2 * (length + 1) * vectorBytes();
  parallelFor((lineCount + lanes - 1) / lanes, 1 + 512 / length, [&](int64_t begin, int64_t end) {
    thread_local Scratch scratch;
    thread_local OffsetTable inLines, inPoints;
    std::byte *points = scratch.reserve(convolves ? 2 * bytes : bytes);
    for (int64_t first = begin * lanes; first < end * lanes; first += lanes) {
      checkCancelled();
      int64_t count = std::min(lanes, lineCount - first);
      if (count < lanes || convolves)
        std::memset(points, 0, bytes);
      copyScattered(input.lines(first, count, inLines), input.points(points, count, inPoints));
      kernel(points, plan);
      copyScattered(output.points(points, count, inPoints), output.lines(first, count, inLines));
    }
  });
}

} // namespace

bool hasOnlySmallFactors(int64_t length) { return length == 1 || !radicesOf(length).empty(); }

void transformLines(const View &from, const View &to, bool isInverse,
                    llvm::function_ref<void()> checkCancelled) {
  bool isReal = from.type != to.type;
  int64_t length = (isInverse ? to : from).shape.back() / (isReal ? 2 : 1);
  if (from.type == ElementType::F32 || from.type == ElementType::C64)
    transformLinesWith(LinePlan<float>(length, isReal, isInverse), from, to, checkCancelled);
  else
    transformLinesWith(LinePlan<double>(length, isReal, isInverse), from, to, checkCancelled);
}

void transformLinesByChirp(const View &from, const View &to, const View &chirp, const View &filter,
                           llvm::function_ref<void()> checkCancelled) {
  auto transformAs = [&]<typename T>(T) {
    LinePlan<T> plan(filter.size(), /*isReal=*/false, /*isInverse=*/false);
    plan.chirp = {chirp.data<std::complex<T>>(), size_t(from.shape.back())};
    plan.filter = {filter.data<std::complex<T>>(), size_t(filter.size())};
    transformLinesWith(std::move(plan), from, to, checkCancelled);
  };
  from.type == ElementType::C64 ? transformAs(float()) : transformAs(double());
}

} // namespace hlokit
