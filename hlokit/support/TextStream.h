#pragma once

#include "mlir/IR/OperationSupport.h"
#include "llvm/Support/raw_ostream.h"

namespace hlokit {

/// Passes on text from MLIR's printer, with boolean constants as later versions print them.
///
/// The printer would also build the digits of a constant in memory, which takes twice its size. So
/// a large one is first swapped for a stand-in with a short label, and its digits are written piece
/// by piece where that label appears.
class TextStream final : public llvm::raw_ostream {
public:
  explicit TextStream(llvm::raw_ostream &destination) : destination(destination) {}
  ~TextStream() override;

  static bool needsStandIns(mlir::Operation *root, const mlir::OpPrintingFlags &flags);

  /// After this, `root` is only fit to be printed to this stream with these flags.
  void useStandIns(mlir::Operation *root, const mlir::OpPrintingFlags &flags);

private:
  void write_impl(const char *data, size_t size) override;
  uint64_t current_pos() const override { return position; }
  size_t preferred_buffer_size() const override { return 1 << 16; }
  void passOn(llvm::StringRef lines);

  llvm::raw_ostream &destination;
  /// A constant's type follows its data, so nothing is passed on before its line is complete.
  std::string line;
  uint64_t position = 0;
  /// The elements that each label stands for, by the number that ends it.
  std::vector<llvm::StringRef> labelled;
};

} // namespace hlokit
