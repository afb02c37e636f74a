#pragma once

#include "hlokit/compare/Options.h"
#include "hlokit/compare/Subject.h"
#include "hlokit/compare/inputs/Draw.h"
#include "hlokit/compare/inputs/DynamicSizes.h"

namespace hlokit {

/// A set of inputs, and what the reference made of them.
struct Trial {
  std::string description;
  Tensors inputs, arguments, results;
  double seconds = 0;
};

/// The inputs that a program is tried on: the user's own, or made-up ones of several kinds.
class Trials {
public:
  /// `other` is a second program that takes the same inputs. Both outlive this.
  static mlir::FailureOr<std::unique_ptr<Trials>>
  plan(const Subject &reference, const CompareOptions &options, const Subject *other = nullptr);

  /// From 1. Unless the options say otherwise, there are at most `most`.
  llvm::SmallVector<unsigned> numbers(unsigned most = UINT_MAX) const;

  /// Depends on the programs, the options and the number alone.
  mlir::FailureOr<Trial> make(unsigned number);

  Trials(const Subject &reference, const CompareOptions &options, Executable executable)
      : reference(reference), options(options), executable(std::move(executable)) {}

private:
  /// Null for a token.
  struct Slot {
    mlir::Type element;
    InputNeeds needs;
  };

  mlir::LogicalResult study(const Subject *other);
  DynamicSizes::Shapes chooseShapes(unsigned number);
  Tensors draw(unsigned number, unsigned caution, const DynamicSizes::Shapes &shapes) const;
  mlir::LogicalResult run(Trial &trial);
  bool runsOn(const DynamicSizes::Shapes &shapes);

  const Subject &reference;
  const CompareOptions &options;
  Executable executable;
  std::vector<Slot> slots;
  std::optional<DynamicSizes> sizes;
  std::vector<double> floatThresholds, integerThresholds;
  bool hasWeights = false, hasShortRange = false, mayLoopForever = false;
};

} // namespace hlokit
