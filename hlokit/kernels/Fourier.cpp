#include "hlokit/kernels/Fourier.h"

#include "hlokit/kernels/Parallel.h"

#include <bit>
#include <kissfft/kissfft.hh>
#include <memory>
#include <numbers>

namespace hlokit {
namespace {

using Complex = std::complex<double>;

/// KISS FFT takes time in proportion to each prime factor of the length.
bool hasOnlySmallFactors(int64_t length) {
  for (int64_t factor = 2; factor < 40; ++factor)
    while (length % factor == 0)
      length /= factor;
  return length == 1;
}

/// The forward transform of one length. Awkward lengths use Bluestein's algorithm, which writes
/// the transform as a convolution with a chirp.
class Transform {
public:
  explicit Transform(int64_t length)
      : length(length),
        size(hasOnlySmallFactors(length) ? length : std::bit_ceil<uint64_t>(2 * length - 1)),
        fft(size, false), input(size), output(size) {
    if (size == length)
      return;
    for (int64_t i = 0, square = 0; i < length; square = (square + 2 * i++ + 1) % (2 * length)) {
      chirp.push_back(std::polar(1.0, -std::numbers::pi * square / length));
      input[i] = input[(size - i) % size] = std::conj(chirp[i]) / double(size);
    }
    filter.resize(size);
    fft.transform(input.data(), filter.data());
  }

  /// The inverse is the forward transform read backwards.
  void apply(Complex *line, int64_t stride, bool isInverse) {
    if (size == length)
      fft.transform(line, output.data(), 0, 1, stride);
    else
      convolve(line, stride);
    double scale = 1.0 / length;
    for (int64_t i = 0; i < length; ++i)
      line[i * stride] = isInverse ? output[i ? length - i : 0] * scale : output[i];
  }

  const int64_t length;

private:
  void convolve(const Complex *line, int64_t stride) {
    for (int64_t i = 0; i < size; ++i)
      input[i] = i < length ? line[i * stride] * chirp[i] : 0;
    fft.transform(input.data(), output.data());
    for (int64_t i = 0; i < size; ++i)
      input[i] = std::conj(output[i] * filter[i]);
    fft.transform(input.data(), output.data());
    for (int64_t i = 0; i < length; ++i)
      output[i] = std::conj(output[i]) * chirp[i];
  }

  int64_t size;
  kissfft<double> fft;
  std::vector<Complex> input, output, chirp, filter;
};

} // namespace

void fourierTransform(Complex *data, int64_t outer, int64_t length, int64_t inner, bool isInverse,
                      llvm::function_ref<void()> checkCancelled) {
  if (length <= 1)
    return;
  int64_t grain = 1 + 8192 / length;
  parallelFor(outer * inner, grain, [&](int64_t begin, int64_t end) {
    // Setting up costs several transforms, so a thread keeps its last one unless that is large.
    thread_local std::unique_ptr<Transform> kept;
    std::unique_ptr<Transform> transform = std::move(kept);
    if (!transform || transform->length != length)
      transform = std::make_unique<Transform>(length);
    for (int64_t line = begin; line < end; ++line) {
      if ((line - begin) % grain == 0)
        checkCancelled();
      transform->apply(data + line / inner * length * inner + line % inner, inner, isInverse);
    }
    if (length <= 16384)
      kept = std::move(transform);
  });
}

} // namespace hlokit
