#pragma once

#include "hlokit/interpreter/plan/Step.h"
#include "llvm/ADT/StringSet.h"

namespace hlokit {

/// Everything that the families have registered.
class Operations final : public Registry {
public:
  /// A step, an elementwise loop, or a broadcasting step that `target` follows.
  struct Entry {
    Quantized quantized = Quantized::Expressed;
    PlanOp plan = nullptr;
    ChooseLoop chooseLoop = nullptr;
    llvm::StringRef target = "";
  };

  static const Operations &get();

  /// Null if the name is unknown.
  const Entry *findOp(llvm::StringRef name) const;
  const Entry *findCustomCall(llvm::StringRef target) const;

  using Registry::add;
  void add(llvm::StringRef opName, Quantized quantized, PlanOp plan) override;
  void addCustomCall(llvm::StringRef target, Quantized quantized, PlanOp plan) override;
  void addElementwise(llvm::StringRef name, ChooseLoop choose) override;
  void addBroadcasting(llvm::StringRef opName, llvm::StringRef target, PlanOp broadcast) override;

private:
  llvm::StringMap<Entry> ops, customCalls;
  llvm::StringSet<> targets;
};

} // namespace hlokit
