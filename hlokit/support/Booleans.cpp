#include "hlokit/support/Booleans.h"

#include "hlokit/support/Elements.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;

namespace hlokit {
namespace {

/// Consumes `"> : tensor<2x3xi1>` and returns the number of elements.
std::optional<uint64_t> consumeBooleanType(StringRef &text) {
  auto consume = [&](StringRef token) { return (text = text.ltrim()).consume_front(token); };
  if (!consume("\"") || !consume(">") || !consume(":") ||
      !(consume("tensor<") || consume("vector<")))
    return std::nullopt;
  uint64_t count = 1;
  for (uint64_t size; !text.consumeInteger(10, size) && consume("x");)
    count = llvm::SaturatingMultiply(count, size);
  if (!consume("i1") || !(consume(">") || consume(",")))
    return std::nullopt;
  return count;
}

/// Visits the digits of each hexadecimal constant of several booleans, and their number.
void forEachBooleanConstant(StringRef text, function_ref<void(StringRef, uint64_t)> visit) {
  constexpr StringRef opening = "dense<\"0x";
  for (size_t start; (start = text.find(opening)) != StringRef::npos;) {
    text = text.drop_front(start + opening.size());
    StringRef digits = text.take_front(text.find('"'));
    text = text.drop_front(digits.size());
    if (std::optional<uint64_t> count = consumeBooleanType(text); count > 1)
      visit(digits, *count);
  }
}

} // namespace

Buffer packBooleanConstants(Buffer text) {
  std::unique_ptr<llvm::WritableMemoryBuffer> copy;
  forEachBooleanConstant(text->getBuffer(), [&](StringRef digits, uint64_t count) {
    std::string bytes;
    if (digits.size() != llvm::SaturatingAdd(count, count) || !llvm::tryGetFromHex(digits, bytes))
      return;
    if (!copy)
      copy = copyBuffer(text->getBuffer(), text->getBufferIdentifier());
    std::string packed = llvm::toHex(packBooleans(bytes)) + '"';
    packed.resize(digits.size() + 1, ' ');
    llvm::copy(packed, copy->getBufferStart() + (digits.begin() - text->getBufferStart()));
  });
  return copy ? std::move(copy) : std::move(text);
}

void unpackBooleanConstants(StringRef lines, raw_ostream &os) {
  const char *done = lines.begin();
  forEachBooleanConstant(lines, [&](StringRef digits, uint64_t count) {
    std::string bits;
    if (digits.size() != 2 * llvm::divideCeil(count, 8) || !llvm::tryGetFromHex(digits, bits))
      return;
    os.write(done, digits.begin() - done);
    for (uint64_t i = 0; i < count; ++i)
      os << ((bits[i / 8] >> (i % 8)) & 1 ? "01" : "00");
    done = digits.end();
  });
  os.write(done, lines.end() - done);
}

} // namespace hlokit
