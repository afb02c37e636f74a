#include "hlokit/portable/write/Bytes.h"

namespace hlokit::portable {

void Bytes::longVarint(uint64_t value) {
  // The trailing zeros of the first byte count the bytes that follow.
  unsigned length = llvm::divideCeil(llvm::bit_width(value), 7);
  if (length > 8) {
    byte(0);
    length = 8;
  } else {
    value = (value << 1 | 1) << (length - 1);
  }
  for (; length--; value >>= 8)
    byte(value);
}

void Bytes::append(StringRef data) {
  constexpr size_t kMostCopied = 256;
  if (data.size() <= kMostCopied)
    return owned.append(data);
  borrowed.push_back({owned.size(), data});
  borrowedSize += data.size();
}

void Bytes::append(const Bytes &other) {
  for (auto [position, data] : other.borrowed)
    borrowed.push_back({owned.size() + position, data});
  borrowedSize += other.borrowedSize;
  owned.append(other.owned);
}

void Bytes::section(bytecode::Section::ID id, const Bytes &content) {
  byte(id);
  varint(content.size());
  append(content);
}

void Bytes::writeTo(raw_ostream &os) const {
  os.reserveExtraSpace(size());
  size_t written = 0;
  for (auto [position, data] : borrowed)
    os << owned.slice(std::exchange(written, position), position) << data;
  os << owned.substr(written);
}

} // namespace hlokit::portable
