#pragma once

#include "hlokit/support/Files.h"

// A large constant is printed as a hexadecimal string. For booleans, MLIR 22 puts eight in a byte,
// while later versions, and so jaxlib, give each a byte and refuse the packed form.

namespace hlokit {

/// Rewrites the boolean constants of later versions for MLIR 22. Lines and columns stay the same.
Buffer packBooleanConstants(Buffer text);

/// Passes on text from MLIR's printer, with boolean constants as later versions print them.
class TextStream final : public llvm::raw_ostream {
public:
  explicit TextStream(llvm::raw_ostream &destination) : destination(destination) {}
  ~TextStream() override;

private:
  void write_impl(const char *data, size_t size) override;
  uint64_t current_pos() const override { return position; }
  size_t preferred_buffer_size() const override { return 1 << 16; }
  void passOn(llvm::StringRef lines);

  llvm::raw_ostream &destination;
  /// A constant's type follows its data, so nothing is passed on before its line is complete.
  std::string line;
  uint64_t position = 0;
};

} // namespace hlokit
