#pragma once

#include "hlokit/interpreter/Step.h"

namespace hlokit {

void registerElementwise(Registry &registry);
void registerShapeArithmetic(Registry &registry);
void registerControlFlow(Registry &registry);
void registerMovement(Registry &registry);
void registerReductions(Registry &registry);
void registerChecks(Registry &registry);

inline void registerFamilies(Registry &registry) {
  registerElementwise(registry);
  registerShapeArithmetic(registry);
  registerControlFlow(registry);
  registerMovement(registry);
  registerReductions(registry);
  registerChecks(registry);
}

} // namespace hlokit
