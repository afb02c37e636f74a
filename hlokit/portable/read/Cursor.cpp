#include "hlokit/portable/read/Cursor.h"

#include "mlir/Bytecode/Encoding.h"

namespace hlokit::portable {

uint64_t Cursor::longVarint(uint8_t first) {
  // The trailing zeros of the first byte count the bytes that follow.
  int following = llvm::countr_zero(first);
  uint64_t value = 0;
  for (auto [index, next] : llvm::enumerate(bytes(following)))
    value |= uint64_t(uint8_t(next)) << (8 * index);
  return following == 8 ? value : value << (7 - following) | first >> (following + 1);
}

void Cursor::cutShort() {
  fault.damage() << "its data ends too early, as if it was cut short";
  rest = {};
}

void Cursor::align(uint64_t alignment, StringRef file) {
  if (!llvm::isPowerOf2_64(alignment) || alignment > UINT32_MAX)
    fault.damage() << "an alignment of " << alignment << " is invalid";
  if (!ok())
    return;
  uint64_t offset = rest.data() - file.data();
  StringRef padding = bytes(llvm::alignTo(offset, alignment) - offset);
  if (padding.count(char(bytecode::kAlignmentByte)) != padding.size())
    fault.damage() << "padding holds data";
}

Cursor::Section Cursor::section(StringRef file) {
  constexpr uint8_t kIsAligned = 0x80;
  uint8_t id = byte();
  uint64_t size = varint();
  if (id & kIsAligned)
    align(varint(), file);
  return {uint8_t(id & ~kIsAligned), bytes(size)};
}

void Cursor::expectEnd(StringRef what) {
  if (!rest.empty())
    fault.damage() << "stray bytes follow " << what;
}

} // namespace hlokit::portable
