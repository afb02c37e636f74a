#include "hlokit/composite/Passes.h"

#include "mlir/Pass/PassRegistry.h"

namespace hlokit {
namespace {
#define GEN_PASS_REGISTRATION
#include "hlokit/composite/Passes.h.inc"
} // namespace

void registerCompositePasses() { registerGeneratedPasses(); }

} // namespace hlokit
