#include "hlokit/raising/attention/Roles.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

AxisList findQueries(const Axes &axes, const AxisEvidence &evidence, ArrayRef<Axis> queryLike) {
  // The first contraction batches over repeated heads, and never over queries.
  AxisList batched = axes.leaves(evidence.keysAsRead), queries;
  const Index &weights = evidence.weights;
  // A dimension of size 1 in the usual place is that of a single query.
  for (auto [number, dimension] : llvm::enumerate(weights))
    if (axes.without(dimension, queryLike).empty() &&
        (!dimension.empty() || number + 2 == weights.size()))
      queries = axes.without(dimension, batched);

  // The queries may have been merged with other axes into one dimension.
  AxisList free = axes.without(queryLike, batched);
  if (queries.empty() && !free.empty() && (weights.size() < 2 || !weights.end()[-2].empty()))
    return {free.back()};
  return queries;
}

} // namespace

AxisRoles assignAxes(const Axes &axes, const AxisEvidence &evidence) {
  const auto &[q, k, v] = evidence.sources;
  AxisList inKeysOrValues = axes.leaves(k);
  inKeysOrValues.append(axes.leaves(v));
  AxisList outer = axes.without(axes.leaves(evidence.weights), evidence.keys);
  AxisList shared = axes.within(outer, inKeysOrValues), queryLike = axes.without(outer, shared);

  AxisRoles roles;
  roles.keys = evidence.keys;
  roles.depth = evidence.depth;
  roles.batch = shared;
  if (shared.size() > 1 || (!shared.empty() && !q.empty() && axes.within(shared, q[0]).empty()))
    roles.keyHeads = {roles.batch.pop_back_val()};
  roles.queries = findQueries(axes, evidence, queryLike);
  roles.heads = roles.keyHeads;
  roles.heads.append(axes.without(queryLike, roles.queries));
  roles.width = axes.without(axes.leaves(evidence.result), outer);
  return roles;
}

} // namespace hlokit::raising
