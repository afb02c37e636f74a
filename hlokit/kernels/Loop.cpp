#include "hlokit/kernels/Loop.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace hlokit {
namespace {

InstructionSet bestSupported() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return InstructionSet::Baseline;
  bool hasAvx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                   __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return hasAvx512 ? InstructionSet::Avx512 : InstructionSet::Avx2;
#else
  return InstructionSet::Baseline;
#endif
}

InstructionSet bestAllowed() {
  const char *variable = std::getenv("HLOKIT_ISA");
  std::string_view name = variable ? variable : "";
  if (name == "baseline")
    return InstructionSet::Baseline;
  return name == "avx2" ? InstructionSet::Avx2 : InstructionSet::Avx512;
}

} // namespace

InstructionSet instructionSet() {
  static const InstructionSet chosen = std::min(bestSupported(), bestAllowed());
  return chosen;
}

} // namespace hlokit
