#include "hlokit/kernels/Contraction.h"

#include "hlokit/kernels/products/Problem.h"

namespace hlokit {
namespace {

using products::Problem;

bool suitsLanes(const Problem &problem) {
  int64_t m = problem.rows.size(), n = problem.columns.size(), k = problem.summed.size();
  if (k <= 1024 / problem.kept.size())
    return true;
  if (k >= products::minDotLength && isBatchOfDenseDots(problem))
    return false;
  if (k <= 128 / (m * n) || isBatchOfSmallMatrices(problem) || (n == 1 && k < 256))
    return true;
  // One row against dense columns is quicker in tiles, unless those are the patches of an image.
  products::Axis last = problem.kept.innermost();
  return m == 1 && hasDenseLanes(problem) && (last.lhs != 0 || problem.columns.shape.size() > 1);
}

bool suitsDots(const Problem &problem) {
  int64_t m = problem.rows.size(), k = problem.summed.size();
  products::Axis step = problem.summed.innermost();
  if (k < products::minDotLength)
    return false;
  return problem.columns.size() == 1 ||
         (step.rhs == problem.rhs.width && step.size >= products::minDotLength &&
          m <= (k >= 256 ? 12 : 2));
}

void multiply(const Contraction &contraction, llvm::function_ref<void()> checkCancelled) {
  Problem problem(contraction, checkCancelled);
  if (problem.rows.size() > problem.columns.size())
    problem.transpose();
  if (suitsLanes(problem))
    multiplyByLanes(problem);
  else if (suitsDots(problem))
    multiplyByDots(problem);
  else
    multiplyByTiles(problem);
}

View withDimension(View view, int64_t position, int64_t size, int64_t stride) {
  view.shape.insert(view.shape.begin() + position, size);
  view.strides.insert(view.strides.begin() + position, stride);
  return view;
}

/// Threads share out the result, so a small one with very long sums is first computed in parts.
/// Their number is fixed, since it decides how the sums round.
void contractReal(const Contraction &whole, llvm::function_ref<void()> checkCancelled) {
  constexpr int64_t parts = 32;
  int64_t count = whole.out.size(), rank = whole.out.rank();
  const int64_t *longest = std::max_element(whole.lhs.shape.begin() + rank, whole.lhs.shape.end());
  if (count > 1024 || longest == whole.lhs.shape.end() || *longest < 32768)
    return multiply(whole, checkCancelled);

  int64_t d = longest - whole.lhs.shape.begin(), length = *longest / parts / 64 * 64;
  auto rangeOf = [&](View operand, int64_t first, int64_t size) {
    operand.bytes += first * operand.strides[d] * byteWidth(operand.type);
    operand.shape[d] = size;
    return operand;
  };
  auto partsOf = [&](const View &operand) {
    return withDimension(rangeOf(operand, 0, length), 0, parts, length * operand.strides[d]);
  };
  ElementType type = whole.out.type;
  Scratch memory;
  View sums = {type, memory.reserve(parts * count * byteWidth(type)), whole.out.shape,
               rowMajorStrides(whole.out.shape)};
  multiply({partsOf(whole.lhs), partsOf(whole.rhs), withDimension(sums, 0, parts, count)},
           checkCancelled);

  int64_t done = parts * length, left = *longest - done;
  multiply(
      {rangeOf(whole.lhs, done, left), rangeOf(whole.rhs, done, left), whole.out, whole.accumulate},
      checkCancelled);
  uint8_t yes = 1;
  View terms = withDimension(sums, rank, parts, count);
  View ones = {ElementType::Bool, reinterpret_cast<std::byte *>(&yes), terms.shape, Dims(rank + 1)};
  multiply({terms, ones, whole.out, true}, checkCancelled);
}

View realParts(View numbers) {
  numbers.type = numbers.type == ElementType::C64 ? ElementType::F32 : ElementType::F64;
  for (int64_t &stride : numbers.strides)
    stride *= 2;
  return numbers;
}

/// Multiplies each element by i if `sign` is 1, or by -i if it is -1.
template <typename T>
void turnQuarter(const View &numbers, T sign) {
  View rows = collapse(numbers);
  int64_t length = rows.shape.pop_back_val(), stride = rows.strides.pop_back_val();
  for (int64_t row = 0; row < rows.size(); ++row) {
    auto *z = rows.data<std::complex<T>>() + offsetAt(rows.shape, rows.strides, row);
    for (int64_t i = 0; i < length; ++i)
      z[i * stride] = {-sign * z[i * stride].imag(), sign * z[i * stride].real()};
  }
}

/// a b = re(a) b + i im(a) b, and a real number times a complex one is two real products.
void contractComplex(const Contraction &whole, llvm::function_ref<void()> checkCancelled) {
  assert(isComplex(whole.lhs.type) && isComplex(whole.rhs.type));
  int64_t rank = whole.out.rank();
  auto turn = [&](int sign) {
    if (whole.out.type == ElementType::C64)
      turnQuarter<float>(whole.out, sign);
    else
      turnQuarter<double>(whole.out, sign);
  };
  Contraction parts = {withDimension(realParts(whole.lhs), rank, 2, 0),
                       withDimension(realParts(whole.rhs), rank, 2, 1),
                       withDimension(realParts(whole.out), rank, 2, 1), whole.accumulate};
  if (whole.accumulate)
    turn(-1);
  parts.lhs.bytes += byteWidth(parts.lhs.type);
  contractReal(parts, checkCancelled);
  turn(1);
  parts.lhs.bytes = whole.lhs.bytes;
  parts.accumulate = true;
  contractReal(parts, checkCancelled);
}

} // namespace

void contract(const Contraction &contraction, llvm::function_ref<void()> checkCancelled) {
  if (contraction.out.size() == 0)
    return;
  if (isComplex(contraction.out.type))
    contractComplex(contraction, checkCancelled);
  else
    contractReal(contraction, checkCancelled);
}

} // namespace hlokit
