#pragma once

#include "hlokit/interpreter/plan/Plan.h"
#include "hlokit/kernels/SmallProduct.h"

// What the regions of a small loop are turned into.

namespace hlokit {

/// Where a value is during a run.
struct Home {
  bool isSmall() const { return input < 0; }

  /// For a small value: dense, and without memory.
  Tensor layout = {};
  int64_t offset = 0;
  /// For a large one, its index in `LoopState::inputs`.
  int input = -1;
};

struct LoopState {
  Tensor operator[](const Home &home) const {
    if (!home.isSmall())
      return inputs[home.input];
    Tensor tensor = home.layout;
    tensor.bytes = arena + home.offset;
    return tensor;
  }

  Call &call;
  std::byte *arena;
  /// The operands, the captures and the constants.
  Tensors inputs;
};

/// Either a loop, with the offsets of its result and its operands, or an action.
struct LoopInstruction {
  Loop loop = nullptr;
  std::array<int32_t, 4> offsets = {};
  int64_t count = 0, parameter = 0;
  std::function<void(LoopState &)> action = nullptr;
};
using LoopCode = std::vector<LoopInstruction>;

inline void runCode(const LoopCode &code, LoopState &state) {
  std::byte *arena = state.arena;
  for (const auto &[loop, at, count, parameter, action] : code)
    if (loop)
      loop(arena + at[0], arena + at[1], arena + at[2], arena + at[3], count, parameter);
    else
      action(state);
}

/// As `copy`, but quicker on small dense tensors.
void copyWindow(const View &from, const View &to);

/// The action of a `dynamic_slice` or a `dynamic_update_slice`.
class WindowMove {
public:
  /// `starts` are the offsets of the indices in the arena.
  WindowMove(Home whole, llvm::ArrayRef<int64_t> wholeShape, Home part,
             llvm::ArrayRef<int64_t> starts, bool hasWideStarts, bool isUpdate);
  void operator()(LoopState &state) const;

private:
  /// A dimension along which the window has room to move.
  struct Start {
    int64_t dimension, offset, last;
  };

  Home whole, part;
  llvm::SmallVector<Start, 2> starts;
  int64_t width;
  /// Of the window, if that is one run in a dense tensor, as a row is. Otherwise 0.
  int64_t runBytes = 0;
  bool hasWideStarts, isUpdate;
};

/// The action of any other step.
struct StepAction {
  void operator()(LoopState &state) const;

  mlir::Operation *op;
  Step step;
  unsigned captureCount;
  /// Whether the step may write its result straight to the arena.
  bool takesDestination;
  std::vector<Home> operands = {}, results = {};
  /// What the step comes to on dense operands, if it is such a product.
  std::optional<SmallProduct> product = std::nullopt;
};

} // namespace hlokit
