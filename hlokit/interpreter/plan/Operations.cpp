#include "hlokit/interpreter/plan/Operations.h"

#include "hlokit/interpreter/ops/Families.h"

using llvm::StringRef;

namespace hlokit {
namespace {

const Operations::Entry *find(const llvm::StringMap<Operations::Entry> &entries, StringRef name) {
  auto found = entries.find(name);
  return found == entries.end() ? nullptr : &found->second;
}

} // namespace

const Operations &Operations::get() {
  static const Operations &operations = []() -> Operations & {
    auto *created = new Operations;
    registerFamilies(*created);
    return *created;
  }();
  return operations;
}

const Operations::Entry *Operations::findOp(StringRef name) const { return find(ops, name); }

const Operations::Entry *Operations::findCustomCall(StringRef target) const {
  return find(customCalls, target);
}

void Operations::add(StringRef opName, Quantized quantized, PlanOp plan) {
  ops[opName] = {quantized, std::move(plan)};
}

void Operations::addCustomCall(StringRef target, Quantized quantized, PlanOp plan) {
  customCalls[target] = {quantized, std::move(plan)};
}

void Operations::addElementwise(StringRef name, ChooseLoop choose) {
  bool isOp = name.starts_with("stablehlo.") || name.starts_with("chlo.") ||
              name.starts_with("arith.") || name.starts_with("shape.");
  (isOp ? ops : customCalls)[name] = {.chooseLoop = std::move(choose)};
}

void Operations::addBroadcasting(StringRef opName, StringRef target, PlanOp broadcast) {
  ops[opName] = {.plan = std::move(broadcast), .target = targets.insert(target).first->getKey()};
}

} // namespace hlokit
