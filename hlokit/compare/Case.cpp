#include "hlokit/compare/Case.h"

#include "hlokit/arrays/Arrays.h"
#include "hlokit/compare/Arguments.h"
#include "hlokit/compare/Keys.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/portable/Forms.h"
#include "hlokit/support/Diagnostics.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace hlokit {
namespace {

std::string fileIn(StringRef folder, StringRef name) { return (folder + "/" + name).str(); }

Tensors withoutTokens(ArrayRef<Tensor> tensors, TypeRange types) {
  Tensors arrays;
  for (auto [tensor, type] : llvm::zip(tensors, flatTypes(types)))
    if (!isa<stablehlo::TokenType>(type))
      arrays.push_back(tensor);
  return arrays;
}

std::string describeArray(const Tensor &tensor) {
  return numpyName(tensor.type).str() + formatShape(tensor.shape);
}

} // namespace

Case Case::of(func::FuncOp function, Tensors inputs, Tensors expected) {
  IRMapping copies;
  OwningOpRef<ModuleOp> module = cast<ModuleOp>(function->getParentOp()->clone(copies));
  auto entry = cast<func::FuncOp>(copies.lookup(function.getOperation()));
  if (entry.getName() != "main")
    std::ignore = SymbolTable(*module).rename(entry, "main");
  entry.setPublic();
  return {std::move(module), std::move(inputs), std::move(expected)};
}

func::FuncOp Case::entry() const { return module.get().lookupSymbol<func::FuncOp>("main"); }

FailureOr<Case> Case::load(StringRef folder, MLIRContext *context) {
  OwningOpRef<ModuleOp> module = loadProgram(fileIn(folder, kCaseProgram), context);
  if (!module)
    return failure();
  FailureOr<func::FuncOp> entry = findEntryFunction(*module);
  if (failed(entry))
    return failure();
  FailureOr<Tensors> inputs = loadArguments({*entry}, fileIn(folder, kCaseInputs));
  if (failed(inputs))
    return failure();
  // For the types and shapes that the stored results must have.
  FailureOr<Tensors> results = interpret(*module, *inputs);
  std::string path = fileIn(folder, kCaseExpected);
  FailureOr<std::vector<Array>> stored = loadArrays(path, context);
  if (failed(results) || failed(stored))
    return failure();
  try {
    return of(*entry, *inputs, asResults(*stored, *entry, *results));
  } catch (const RunError &error) {
    return emitFileError(context, path) << Twine(error.what());
  }
}

LogicalResult Case::saveQuestion(StringRef folder) const {
  MLIRContext *context = entry().getContext();
  if (std::error_code error = fs::create_directories(folder, true, fs::all_all))
    return emitFileError(context, folder) << "cannot make this folder: " << error.message();
  auto print = [&](raw_ostream &os) {
    printProgram(module.get(), os, OpPrintingFlags().enableDebugInfo());
    return success();
  };
  return success(succeeded(writeFile(fileIn(folder, kCaseProgram), context, print)) &&
                 succeeded(saveArrays(withoutTokens(inputs, entry().getArgumentTypes()),
                                      fileIn(folder, kCaseInputs), context)));
}

LogicalResult Case::save(StringRef folder) const {
  if (failed(saveQuestion(folder)))
    return failure();
  return saveArrays(withoutTokens(expected, entry().getResultTypes()),
                    fileIn(folder, kCaseExpected), entry().getContext());
}

std::vector<std::string> findCases(StringRef path) {
  std::vector<std::string> folders;
  std::error_code error;
  for (fs::recursive_directory_iterator file(path, error, /*follow_symlinks=*/false), end;
       file != end && !error; file.increment(error))
    if (llvm::sys::path::filename(file->path()) == kCaseProgram)
      folders.push_back(llvm::sys::path::parent_path(file->path()).str());
  llvm::sort(folders, [](StringRef a, StringRef b) { return a.compare_numeric(b) < 0; });
  return folders;
}

Tensors asResults(ArrayRef<Array> given, func::FuncOp function, ArrayRef<Tensor> expected) {
  Tensors wanted = given.size() == expected.size()
                       ? Tensors(expected)
                       : withoutTokens(expected, function.getResultTypes());
  auto mismatch = [&](const Twine &found) {
    constexpr size_t kMostListed = 6;
    fail(
        "expected " + Twine(wanted.size()) + (wanted.size() == 1 ? " array (" : " arrays (") +
        llvm::join(llvm::map_range(ArrayRef(wanted).take_front(kMostListed), describeArray), ", ") +
        (wanted.size() > kMostListed ? ", ...)" : ")") + ", but " + found);
  };
  if (given.size() != wanted.size())
    mismatch("got " + Twine(given.size()));
  std::vector<Array> arrays = given;
  resolveNumberedKeys(arrays, {});

  Tensors results;
  const Array *next = arrays.data();
  for (auto [like, type] : llvm::zip(expected, flatTypes(function.getResultTypes()))) {
    if (isa<stablehlo::TokenType>(type)) {
      next += wanted.size() == expected.size();
      results.push_back(like);
      continue;
    }
    results.push_back(adaptArray(*next++, like.type));
    if (results.back().type != like.type || results.back().shape != like.shape)
      mismatch("result " + Twine(results.size() - 1) + " is " + describeArray(results.back()) +
               " and not " + describeArray(like));
  }
  return results;
}

} // namespace hlokit
