#pragma once

#include "hlokit/portable/Codes.h"
#include "mlir/Bytecode/Encoding.h"
#include "llvm/ADT/SmallString.h"

namespace hlokit::portable {

/// Collects MLIR bytecode. Large data is not copied until all is written out.
class Bytes {
public:
  uint64_t size() const { return owned.size() + borrowedSize; }

  void byte(uint8_t value) { owned.push_back(value); }

  void varint(uint64_t value) {
    if (value < 128)
      byte(value << 1 | 1);
    else
      longVarint(value);
  }

  void flagged(uint64_t value, bool flag) { varint(value << 1 | flag); }

  /// `data` must outlive this object and all that it is appended to.
  void append(StringRef data);
  void append(const Bytes &other);
  void section(bytecode::Section::ID id, const Bytes &content);

  /// Everything, provided that only numbers were written.
  StringRef numbers() const { return owned; }

  void writeTo(raw_ostream &os) const;

private:
  struct Borrowed {
    size_t position;
    StringRef data;
  };

  void longVarint(uint64_t value);

  SmallString<32> owned;
  std::vector<Borrowed> borrowed;
  uint64_t borrowedSize = 0;
};

} // namespace hlokit::portable
