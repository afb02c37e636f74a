#include "hlokit/io/Registration.h"

#include "hlokit/backends/Prepare.h"
#include "hlokit/chlo/Ops.h"
#include "hlokit/composite/Passes.h"
#include "hlokit/interpreter/TestOps.h"
#include "hlokit/rewrite/Inline.h"
#include "hlokit/sdy/Attributes.h"
#include "hlokit/support/Constants.h"
#include "hlokit/transforms/Folders.h"
#include "hlokit/transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;

namespace hlokit {
namespace {

/// MLIR takes its locks only in a context that has a pool.
class CallingThread final : public llvm::ThreadPoolInterface {
  void asyncEnqueue(llvm::unique_function<void()> task, llvm::ThreadPoolTaskGroup *) override {
    task();
  }
  void wait() override {}
  void wait(llvm::ThreadPoolTaskGroup &) override {}
  unsigned getMaxConcurrency() const override { return 1; }
};

#define GEN_PASS_REGISTRATION
#include "hlokit/composite/Passes.h.inc"

} // namespace

// Here, since raising is among these passes and lies above composite/.
void registerCompositePasses() { registerGeneratedPasses(); }

void registerDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, cf::ControlFlowDialect, func::FuncDialect,
                  quant::QuantDialect, shape::ShapeDialect, tensor::TensorDialect>();
  registerCallInliner(registry);
  registry.insert<chlo::ChloDialect, sdy::SdyDialect, stablehlo::StablehloDialect>();
  registerFolders(registry);
  registerLargeConstants(registry);
  registry.insert<stablehlo::check::CheckDialect, stablehlo::interpreter::InterpreterDialect>();
}

void registerPasses() {
  registerTransformsPasses();
  registerCompositePasses();
  registerTransformPasses();
  registerBackEndPasses();
}

std::unique_ptr<MLIRContext> makeContext() {
  static CallingThread pool;
  DialectRegistry registry;
  registerDialects(registry);
  auto context = std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->setThreadPool(pool);
  context->printOpOnDiagnostic(false);
  return context;
}

} // namespace hlokit
