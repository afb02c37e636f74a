#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Fourier.h"
#include "hlokit/kernels/Twiddles.h"

#include <bit>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// `count` elements of each line, from `first` on.
Tensor partOfLines(const Tensor &lines, int64_t first, int64_t count) {
  Dims shape = lines.shape;
  shape.back() = count;
  return lines.strided(shape, lines.strides, first * lines.strides.back());
}

Tensor linesLike(const Tensor &lines, ElementType type, int64_t length) {
  Dims shape = lines.shape;
  shape.back() = length;
  return Tensor::allocate(type, shape);
}

/// Each line as a matrix whose line i holds elements i, i + `count`, i + 2 `count` and so on.
Tensor dealtInto(const Tensor &lines, int64_t count) {
  Dims shape = lines.shape, strides = lines.strides;
  shape.push_back(std::exchange(shape.back(), count) / count);
  strides.push_back(strides.back() * count);
  return lines.strided(shape, strides);
}

Tensor withDimensionLast(const Tensor &tensor, int64_t d) {
  Dims order = llvm::to_vector(llvm::seq(tensor.rank()));
  std::swap(order[d], order.back());
  return tensor.transposed(order);
}

/// Transforms in one direction and precision, in O(n log n) for every length.
struct FourierTransform {
  const Call &call;
  ElementType complexType;
  bool isInverse;

  void complexLines(const Tensor &from, const Tensor &to) const {
    int64_t length = from.shape.back();
    if (fitsLanes(from, length))
      transformLines(from, to, isInverse, [&] { call.checkCancelled(); });
    else if (hasOnlySmallFactors(length))
      asMatrices(from, to);
    else
      asConvolution(from, to);
  }

  Tensor halfSpectrumOf(const Tensor &signal) const {
    int64_t length = signal.shape.back();
    if (length % 2 == 0 && fitsLanes(signal, length / 2)) {
      Tensor half = linesLike(signal, complexType, length / 2 + 1);
      transformLines(signal, half, false, [&] { call.checkCancelled(); });
      return half;
    }
    Tensor whole = signal.as(complexType);
    complexLines(whole, whole);
    return partOfLines(whole, 0, length / 2 + 1);
  }

  /// The result may be complex, with the signal as its real part.
  Tensor signalOf(const Tensor &half, ElementType realType, int64_t length) const {
    if (length % 2 == 0 && fitsLanes(half, length / 2)) {
      Tensor signal = linesLike(half, realType, length);
      transformLines(half, signal, true, [&] { call.checkCancelled(); });
      return signal;
    }
    // An element and its missing conjugate add up to twice its real part.
    Tensor whole = zeroExtended(half, length);
    multiplyLines(whole,
                  table(length, [&](int64_t i) { return i == 0 || 2 * i == length ? 1 : 2; }));
    complexLines(whole, whole);
    return whole;
  }

private:
  static bool fitsLanes(const Tensor &lines, int64_t length) {
    int64_t count = lines.size() / lines.shape.back();
    return length <= (count < 4 ? 256 : count < 12 ? 4096 : 32768) && hasOnlySmallFactors(length);
  }

  Tensor table(int64_t length, function_ref<std::complex<double>(int64_t)> element) const {
    Tensor values = Tensor::allocate(ElementType::C128, length);
    for (int64_t i = 0; i < length; ++i)
      values.data<std::complex<double>>()[i] = element(i);
    return values.as(complexType);
  }

  Tensor zeroExtended(const Tensor &lines, int64_t length) const {
    Dims low(lines.rank()), high(lines.rank());
    high.back() = length - lines.shape.back();
    return lines.padded(Tensor::scalar(complexType, 0), low, high).writable();
  }

  /// A long line is a nearly square matrix, which is transformed along each of its dimensions.
  void asMatrices(const Tensor &from, const Tensor &to) const {
    int64_t length = from.shape.back(), rows = std::sqrt(length);
    while (length % rows)
      --rows;
    Tensor columns = dealtInto(Tensor::allocate(complexType, from.shape), length / rows);
    complexLines(dealtInto(from, length / rows), columns);
    Tensor matrices = withDimensionLast(columns, columns.rank() - 2);
    applyTwiddles(matrices, isInverse);
    complexLines(matrices, dealtInto(to, rows));
  }

  /// Bluestein's algorithm: since 2 j k = j² + k² - (k - j)², a transform is a convolution with a
  /// chirp, and that can be done at a handier length.
  void asConvolution(const Tensor &from, const Tensor &to) const {
    int64_t length = from.shape.back(), unit = std::bit_floor<uint64_t>(length) / 2;
    int64_t size = llvm::alignTo(2 * length - 1, unit);
    std::vector<std::complex<double>> roots(length);
    for (int64_t i = 0, square = 0; i < length; square = (square + 2 * i++ + 1) % (2 * length))
      roots[i] = unitRoot(isInverse ? 2 * length - square : square, 2 * length);
    Tensor chirp = table(size, [&](int64_t i) { return i < length ? roots[i] : 0; });
    Tensor filter = table(size, [&](int64_t i) {
      int64_t distance = std::min(i, size - i);
      return distance < length ? std::conj(roots[distance]) / double(isInverse ? length : 1) : 0;
    });

    FourierTransform forward{call, complexType, false}, backward{call, complexType, true};
    forward.complexLines(filter, filter);
    if (fitsLanes(from, 2 * size))
      return transformLinesByChirp(from, to, chirp, filter, [&] { call.checkCancelled(); });
    Tensor lines = zeroExtended(from, size);
    multiplyLines(lines, chirp);
    forward.complexLines(lines, lines);
    multiplyLines(lines, filter);
    backward.complexLines(lines, lines);
    multiplyLines(lines, chirp);
    copy(partOfLines(lines, 0, length), to);
  }
};

Tensor transformOperand(const Call &call, Tensor data, FftType kind, ArrayRef<int64_t> lengths) {
  // Double precision costs a small transform little, and leaves it only the error of its rounding.
  bool isDouble =
      data.size() <= 1024 || data.type == ElementType::F64 || data.type == ElementType::C128;
  ElementType realType = isDouble ? ElementType::F64 : ElementType::F32;
  FourierTransform transform{call, isDouble ? ElementType::C128 : ElementType::C64,
                             kind == FftType::IFFT || kind == FftType::IRFFT};
  if (ElementType type = kind == FftType::RFFT ? realType : transform.complexType;
      data.type != type)
    data = data.as(type);

  if (kind == FftType::RFFT)
    data = transform.halfSpectrumOf(data);
  int64_t end = data.rank() - (kind == FftType::RFFT || kind == FftType::IRFFT);
  for (int64_t d = data.rank() - lengths.size(); d < end; ++d) {
    Tensor next = data.isWritable() ? data : Tensor::allocate(data.type, data.shape);
    transform.complexLines(withDimensionLast(data, d), withDimensionLast(next, d));
    data = std::move(next);
  }
  return kind == FftType::IRFFT ? transform.signalOf(data, realType, lengths.back()) : data;
}

} // namespace

void registerFft(Registry &registry) {
  registry.add<FftOp>(Quantized::Expressed, [](FftOp op, Planner &planner) -> Step {
    return [kind = op.getFftType(), lengths = op.getFftLength(),
            type = planner.typeOf(op.getResult())](Call &call) {
      Tensor operand = std::exchange(call.operands[0], {});
      if (operand.size() > 0 && (kind != FftType::IRFFT || lengths.back() > 0)) {
        call.results[0] = transformOperand(call, std::move(operand), kind, lengths).as(type);
        return;
      }
      Dims shape = operand.shape;
      if (kind == FftType::IRFFT)
        shape.back() = lengths.back();
      else if (kind == FftType::RFFT && shape.back() > 0)
        shape.back() = shape.back() / 2 + 1;
      call.results[0] = Tensor::allocate(type, shape);
    };
  });
}

} // namespace hlokit
