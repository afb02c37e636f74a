#include "hlokit/support/TextStream.h"

#include "hlokit/support/Booleans.h"
#include "hlokit/support/Constants.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

#include <random>

using namespace mlir;

namespace hlokit {
namespace {

/// Random, so that no program holds it.
StringRef labelStart() {
  static const std::array<uint32_t, 4> words = [] {
    std::random_device random;
    return std::array<uint32_t, 4>{random(), random(), random(), random()};
  }();
  return {reinterpret_cast<const char *>(words.data()), sizeof words};
}

/// The value of a constant op, if it is large and will be printed in hexadecimal.
DenseElementsAttr largeValue(Operation *op, const OpPrintingFlags &flags) {
  if (op->getNumOperands() || !op->hasTrait<OpTrait::ConstantLike>())
    return nullptr;
  auto dense = op->getAttrOfType<DenseIntOrFPElementsAttr>("value");
  bool isLarge = dense && dense.getRawData().size() >= kLeastLargeConstant &&
                 !dense.getElementType().isInteger(1) && !dense.isSplat() &&
                 flags.shouldPrintElementsAttrWithHex(dense) &&
                 !flags.shouldElideElementsAttr(dense);
  return isLarge ? dense : nullptr;
}

void writeDigits(StringRef bytes, raw_ostream &os) {
  std::string digits;
  passOver(bytes, [&](StringRef piece) {
    digits.resize(2 * piece.size());
    char *next = digits.data();
    for (uint8_t byte : piece) {
      *next++ = llvm::hexdigit(byte >> 4);
      *next++ = llvm::hexdigit(byte & 15);
    }
    os << digits;
    return true;
  });
}

} // namespace

TextStream::~TextStream() {
  flush();
  passOn(line);
}

bool TextStream::needsStandIns(Operation *root, const OpPrintingFlags &flags) {
  auto find = [&](Operation *op) { return WalkResult(failure(bool(largeValue(op, flags)))); };
  return root->walk(find).wasInterrupted();
}

void TextStream::useStandIns(Operation *root, const OpPrintingFlags &flags) {
  root->walk([&](Operation *op) {
    DenseElementsAttr dense = largeValue(op, flags);
    if (!dense)
      return;
    char number[4];
    llvm::support::endian::write32be(number, labelled.size());
    labelled.emplace_back(dense.getRawData().data(), dense.getRawData().size());
    if (auto standIn = labelledElements(dense.getType(), labelStart().str().append(number, 4)))
      op->setAttr("value", standIn);
  });
}

void TextStream::write_impl(const char *data, size_t size) {
  position += size;
  StringRef text(data, size);
  if (size_t last = text.rfind('\n'); last != StringRef::npos) {
    line += text.take_front(last + 1);
    passOn(line);
    line.clear();
    text = text.drop_front(last + 1);
  }
  line += text;
}

void TextStream::passOn(StringRef lines) {
  std::string start = labelled.empty() ? "" : llvm::toHex(labelStart());
  for (size_t at; !start.empty() && (at = lines.find(start)) != StringRef::npos;) {
    unpackBooleanConstants(lines.take_front(at), destination);
    size_t number = std::stoul(lines.substr(at + start.size(), 8).str(), nullptr, 16);
    writeDigits(labelled[number], destination);
    lines = lines.drop_front(at + start.size() + 8);
  }
  unpackBooleanConstants(lines, destination);
}

} // namespace hlokit
