#pragma once

#include "hlokit/interpreter/plan/Step.h"

namespace hlokit {

void registerElementwise(Registry &registry);
void registerShapeArithmetic(Registry &registry);
void registerControlFlow(Registry &registry);
void registerMovement(Registry &registry);
void registerReductions(Registry &registry);
void registerChecks(Registry &registry);
void registerContractions(Registry &registry);
void registerConvolutions(Registry &registry);
void registerFft(Registry &registry);
void registerLinalg(Registry &registry);
void registerLapack(Registry &registry);
void registerIndexing(Registry &registry);
void registerWindows(Registry &registry);
void registerSorting(Registry &registry);
void registerRandom(Registry &registry);
void registerProcesses(Registry &registry);
void registerCollectives(Registry &registry);
void registerChlo(Registry &registry);
void registerShardy(Registry &registry);
void registerManualCalls(Registry &registry);

inline void registerFamilies(Registry &registry) {
  registerElementwise(registry);
  registerShapeArithmetic(registry);
  registerControlFlow(registry);
  registerMovement(registry);
  registerReductions(registry);
  registerChecks(registry);
  registerContractions(registry);
  registerConvolutions(registry);
  registerFft(registry);
  registerLinalg(registry);
  registerLapack(registry);
  registerIndexing(registry);
  registerWindows(registry);
  registerSorting(registry);
  registerRandom(registry);
  registerProcesses(registry);
  registerCollectives(registry);
  registerChlo(registry);
  registerShardy(registry);
  registerManualCalls(registry);
}

} // namespace hlokit
