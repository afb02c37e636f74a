#include "hlokit/backends/RaisePass.h"
#include "hlokit/inspect/Operations.h"
#include "mlir/Pass/PassManager.h"
#include "python/src/Module.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
namespace nb = nanobind;

namespace hlokit::python {
namespace {

using Names = std::vector<std::string>;
using GivenPattern = std::tuple<const Module *, std::string, std::map<unsigned, std::string>>;

Module raiseComposites(const Module &module, const std::vector<GivenPattern> &given,
                       const Names &only, const Names &except, const nb::bytes &profile,
                       bool explain) {
  RaiseCompositesPassOptions options;
  options.only.assign(only.begin(), only.end());
  options.except.assign(except.begin(), except.end());
  options.profileName.assign(profile.c_str(), profile.size());
  options.explain = explain;
  std::vector<raising::PatternModule> patterns;
  patterns.reserve(given.size());
  for (const auto &[example, name, captures] : given)
    patterns.push_back({*example->op, name, captures});

  return changedCopy(module, [&](ModuleOp copy) {
    auto passes = PassManager::on<ModuleOp>(module.context.get());
    passes.addPass(createRaiseCompositesPass(options, patterns));
    return passes.run(copy);
  });
}

std::string describeOperations() {
  std::string text;
  llvm::raw_string_ostream os(text);
  writeOperations(os);
  return text;
}

} // namespace

void bindRaising(nb::module_ &core) {
  core.def("raise_composites", raiseComposites);
  core.def("describe_operations", describeOperations);
}

} // namespace hlokit::python
