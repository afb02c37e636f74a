#pragma once

#include "hlokit/composite/Outliner.h"
#include "mlir/Pass/Pass.h"

#include <functional>

namespace hlokit {

#define GEN_PASS_DECL
#include "hlokit/composite/Passes.h.inc"

/// Makes the passes of this folder available by name in pass pipelines.
void registerCompositePasses();

// The wrapping pass asks a callback once about each op of a function, outer ops first. It does not
// ask about terminators, composites, or the contents of an op that it wraps.

using CompositeSelector = std::function<std::optional<CompositeInfo>(mlir::Operation *)>;
using CompositeAttributeProvider =
    std::function<std::optional<mlir::NamedAttrList>(mlir::Operation *)>;
using CompositeAttributeProviderMap = llvm::DenseMap<mlir::TypeID, CompositeAttributeProvider>;

/// Wraps the ops that `shouldWrap` accepts, under their own names and with all their attributes.
std::unique_ptr<mlir::OperationPass<mlir::ModuleOp>>
createStablehloWrapInCompositePass(std::function<bool(mlir::Operation *)> shouldWrap,
                                   int32_t compositeVersion = 0);

/// Wraps the ops for which the provider of their class gives attributes, under their own names.
std::unique_ptr<mlir::OperationPass<mlir::ModuleOp>>
createStablehloWrapInCompositePass(const CompositeAttributeProviderMap &providers,
                                   int32_t compositeVersion);

/// Wraps the ops for which `select` gives a name, attributes and a version.
std::unique_ptr<mlir::OperationPass<mlir::ModuleOp>>
createStablehloWrapInCompositePass(CompositeSelector select);

/// Creates a composite that is equal to `op`, just before it. The caller replaces the op, as a
/// rewrite pattern does. Each call reads the module's symbols, so use an Outliner for many ops.
mlir::stablehlo::CompositeOp wrapOperationInComposite(mlir::OpBuilder &builder, mlir::Operation *op,
                                                      const mlir::NamedAttrList &attributes,
                                                      int32_t compositeVersion,
                                                      mlir::ModuleOp module);

} // namespace hlokit

// Where existing StableHLO code looks for them.
namespace mlir::stablehlo {
using hlokit::CompositeAttributeProvider;
using hlokit::CompositeAttributeProviderMap;
using hlokit::CompositeInfo;
using hlokit::createStablehloLegalizeCompositeToCallPass;
using hlokit::createStablehloWrapInCompositePass;
using hlokit::StablehloLegalizeCompositeToCallPassOptions;
using hlokit::StablehloWrapInCompositePassOptions;
using hlokit::wrapOperationInComposite;
} // namespace mlir::stablehlo
