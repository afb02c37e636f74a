#include "hlokit/transforms/Passes.h"

#include "mlir/Pass/PassRegistry.h"

namespace hlokit {
namespace {
#define GEN_PASS_REGISTRATION
#include "hlokit/transforms/Passes.h.inc"
} // namespace

void registerTransformPasses() { registerGeneratedPasses(); }

} // namespace hlokit
