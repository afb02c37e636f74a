#include "hlokit/rewrite/ShardingRule.h"

#include "hlokit/sdy/Ops.h"

using namespace mlir;

namespace hlokit {

bool hasMesh(ModuleOp module) {
  return module.getContext()->getLoadedDialect<sdy::SdyDialect>() &&
         !module.getOps<sdy::MeshOp>().empty();
}

Attribute shardingRuleOf(Factors factors, MLIRContext *context) {
  if (llvm::any_of(factors.factors, [](Factor factor) { return factor.size <= 0; }) ||
      llvm::all_of(factors.factors, [](Factor factor) { return factor.role == Factor::Whole; }))
    return nullptr;

  // Shardy wants a factor for a size of 1 too, and none that is not used.
  SmallVector<int64_t> sizes, reduced, whole;
  DenseMap<unsigned, int64_t> numbers;
  auto numberOf = [&](unsigned index) {
    auto [entry, isNew] = numbers.try_emplace(index, sizes.size());
    if (Factor factor = factors.factors[index]; isNew) {
      sizes.push_back(factor.size);
      if (factor.role != Factor::Parallel)
        (factor.role == Factor::Reduced ? reduced : whole).push_back(entry->second);
    }
    return entry->second;
  };
  auto mapping = [&](const Factors::OfTensor &tensor) {
    auto dimensions = llvm::map_to_vector(tensor, [&](Factors::OfDimension dimension) {
      if (dimension.empty()) {
        dimension.push_back(factors.factors.size());
        factors.factors.push_back({1});
      }
      return sdy::DimMappingAttr::get(context, llvm::map_to_vector(dimension, numberOf));
    });
    return sdy::TensorMappingAttr::get(context, dimensions);
  };
  auto operands = llvm::map_to_vector(factors.operands, mapping);
  auto results = llvm::map_to_vector(factors.results, mapping);
  return sdy::OpShardingRuleAttr::get(context, sizes, operands, results, reduced, whole, {}, {},
                                      /*is_custom_rule=*/true);
}

} // namespace hlokit
