#pragma once

#include "hlokit/kernels/View.h"

#include <vector>

// The loops of batch normalisation, on dense [outer, features, inner] arrays of F32 or F64.

namespace hlokit {

using PerFeature = std::vector<double>;

PerFeature sumFeatures(const View &x);

/// The sums of `(x - xCenter) * (y - yCenter)`.
PerFeature sumFeatureProducts(const View &x, const PerFeature &xCenter, const View &y,
                              const PerFeature &yCenter);

/// `out = (x - center) * factor + offset`.
void scaleFeatures(const View &x, const PerFeature &center, const PerFeature &factor,
                   const PerFeature &offset, const View &out);

} // namespace hlokit
