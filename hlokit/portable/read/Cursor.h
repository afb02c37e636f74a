#pragma once

#include "hlokit/portable/Codes.h"

namespace hlokit::portable {

/// Reports the first thing that is wrong with a file, and nothing after it.
class Fault {
public:
  explicit Fault(Location file) : file(file) {}

  /// Something that no sound file holds. The message follows the `diagnosis`.
  InFlightDiagnostic damage() { return refuse() << diagnosis << ": "; }

  /// Something that a sound file may hold, but that we do not accept.
  InFlightDiagnostic refuse() {
    InFlightDiagnostic error = emitError(file);
    if (std::exchange(found, true))
      error.abandon();
    return error;
  }

  explicit operator bool() const { return found; }

  const Location file;
  std::string diagnosis = "this MLIR bytecode is damaged, or from another release";

private:
  bool found = false;
};

/// Reads the primitives of MLIR bytecode. After a fault they are harmless zeros, so a caller needs
/// to ask `ok` only before it builds something from them.
class Cursor {
public:
  Cursor(StringRef bytes, Fault &fault) : fault(fault), rest(bytes) {}

  bool ok() const { return !fault; }
  bool hasMore() const { return !rest.empty() && ok(); }
  StringRef remainder() const { return rest; }

  StringRef bytes(uint64_t size) {
    if (size > rest.size())
      return cutShort(), StringRef();
    StringRef taken = rest.take_front(size);
    rest = rest.drop_front(size);
    return taken;
  }

  uint8_t byte() {
    StringRef one = bytes(1);
    return one.empty() ? 0 : one[0];
  }

  uint64_t varint() {
    uint8_t first = byte();
    return first & 1 ? first >> 1 : longVarint(first);
  }

  int64_t signedVarint() {
    uint64_t zigzag = varint();
    return (zigzag >> 1) ^ -(zigzag & 1);
  }

  /// A number, and the flag in its lowest bit.
  std::pair<uint64_t, bool> flagged() {
    uint64_t value = varint();
    return {value >> 1, value & 1};
  }

  /// A number of things that follow, each of which takes at least a byte.
  size_t bounded(uint64_t count) { return count <= rest.size() ? count : (cutShort(), 0); }
  size_t count() { return bounded(varint()); }

  StringRef blob() { return bytes(varint()); }

  /// Null after a fault.
  template <typename Table>
  auto *pick(Table &table, uint64_t index, StringRef what) {
    if (index >= table.size())
      fault.damage() << "there is no " << what << " " << index;
    return ok() ? &table[index] : nullptr;
  }

  /// Skips the padding that aligns what follows, counting from `file`.
  void align(uint64_t alignment, StringRef file);

  struct Section {
    uint8_t id;
    StringRef bytes;
  };
  Section section(StringRef file);

  void expectEnd(StringRef what);

  Fault &fault;

private:
  uint64_t longVarint(uint8_t first);
  void cutShort();

  StringRef rest;
};

} // namespace hlokit::portable
