#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/io/Program.h"
#include "hlokit/io/Registration.h"
#include "hlokit/support/Diagnostics.h"
#include "hlokit/transforms/Serialize.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace {

// Each form of a manual computation, with holes for a mesh, the shardings of the operand and of
// the result, and the manual axes. Dynamic sizes fit any of them.
constexpr const char *kShardy = R"(!t = tensor<?x?xi32>
sdy.mesh @m = {0}
func.func @main(%x: !t) -> !t {{
  %y = sdy.manual_computation(%x) in_shardings=[{1}] out_shardings=[{2}] manual_axes={3} (%p: !t) {{
    sdy.return %p : !t
  } : (!t) -> !t
  return %y : !t
})";

constexpr const char *kEncoded = R"(!t = tensor<?x?xi32>
module attributes {{mhlo.frontend_attributes = {{xla.sdy.meshes = "{{m = #sdy.mesh{0}}"}} {{
  func.func @main(%x: !t) -> !t {{
    %p = stablehlo.custom_call @xla.sdy.GlobalToLocalShape(%x) {{mhlo.frontend_attributes = {{
      xla.sdy.in_shardings = "#sdy.sharding_per_value<[{1}]>",
      xla.sdy.manual_axes = "#sdy<manual_axes{3}>"}} : (!t) -> !t
    %y = stablehlo.custom_call @xla.sdy.LocalToGlobalShape(%p) {{mhlo.frontend_attributes = {{
      xla.sdy.out_shardings = "#sdy.sharding_per_value<[{2}]>",
      xla.sdy.manual_axes = "#sdy<manual_axes{3}>"}} : (!t) -> !t
    return %y : !t
  }
})";

constexpr const char *kOlder = R"(!t = tensor<?x?xi32>
func.func @main(%x: !t {{mhlo.sharding = "{0}"}) -> !t {{
  %p = stablehlo.custom_call @SPMDFullToShardShape(%x) {{mhlo.sharding = "{1}"} : (!t) -> !t
  %q = stablehlo.abs %p {{mhlo.sharding = "{2}"} : !t
  %y = stablehlo.custom_call @SPMDShardToFullShape(%q) {{mhlo.sharding = "{3}"} : (!t) -> !t
  return %y : !t
})";

std::string escaped(StringRef text) {
  std::string result;
  llvm::raw_string_ostream os(result);
  llvm::printEscapedString(text, os);
  return result;
}

void use(StringRef text, MLIRContext *context) {
  OwningOpRef<ModuleOp> module = hlokit::readProgram(hlokit::copyBuffer(text, "input"), context);
  if (!module)
    return;
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  if (succeeded(hlokit::serialize(*module, "current", os)) && !hlokit::readArtifact(bytes, context))
    llvm::report_fatal_error("this was stored, but cannot be read:\n" + text);

  static const std::array<int32_t, 8 * 12> numbers = {};
  std::ignore = hlokit::interpret(
      *module, hlokit::Tensor::borrow(hlokit::ElementType::I32, {8, 12}, numbers.data()),
      {.memoryLimit = 1 << 24});
  std::ignore = hlokit::runPipeline(*module, "hlokit-strip-shardings");
}

} // namespace

/// The input has a line for each hole. Whatever is accepted is also stored, run and stripped.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  SmallVector<StringRef> lines;
  StringRef(reinterpret_cast<const char *>(data), size).split(lines, '\n');
  if (lines.size() != 4)
    return -1;
  std::unique_ptr<MLIRContext> context = hlokit::makeContext();
  context->getDiagEngine().registerHandler([](Diagnostic &said) { hlokit::describe(said); });
  use(llvm::formatv(kShardy, lines[0], lines[1], lines[2], lines[3]).str(), context.get());
  auto quoted = llvm::map_to_vector(lines, escaped);
  for (const char *form : {kEncoded, kOlder})
    use(llvm::formatv(form, quoted[0], quoted[1], quoted[2], quoted[3]).str(), context.get());
  return 0;
}
