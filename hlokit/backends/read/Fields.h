#pragma once

#include "hlokit/backends/Profile.h"

namespace hlokit::profiles {

using ErrorStart = llvm::function_ref<mlir::InFlightDiagnostic()>;

/// Reads the fields of one dictionary, and reports the first fault.
class Fields {
public:
  Fields(mlir::Attribute attribute, ErrorStart error);

  template <typename Kind>
  Kind get(llvm::StringRef key, llvm::StringRef kind) {
    known.insert(key);
    mlir::Attribute given = dictionary ? dictionary.get(key) : nullptr;
    if (given && !mlir::isa<Kind>(given))
      reject("needs " + kind + " as '" + key + "', but has", given);
    return mlir::dyn_cast_if_present<Kind>(given);
  }

  template <typename Kind>
  llvm::SmallVector<Kind> list(llvm::StringRef key, llvm::StringRef kind) {
    auto given = get<mlir::ArrayAttr>(key, kind);
    if (given && !llvm::all_of(given, llvm::IsaPred<Kind>))
      reject("needs " + kind + " as '" + key + "', but has", given);
    return given && isValid ? llvm::to_vector(given.getAsRange<Kind>()) : llvm::SmallVector<Kind>();
  }

  bool flag(llvm::StringRef key) { return bool(get<mlir::UnitAttr>(key, "no value")); }
  /// Empty if it is absent.
  llvm::StringRef text(llvm::StringRef key);
  llvm::SmallVector<llvm::StringRef> texts(llvm::StringRef key);
  llvm::StringRef compositeName(llvm::StringRef key);
  std::optional<int32_t> count(llvm::StringRef key);
  llvm::SmallVector<int64_t> integers(llvm::StringRef key, llvm::StringRef kind);
  llvm::SmallVector<int64_t> permutation(llvm::StringRef key);
  /// Of booleans, integers or floats.
  mlir::Type elementType(llvm::StringRef key);
  llvm::SmallVector<mlir::Type> elementTypes(llvm::StringRef key);
  std::optional<Computed> computed(llvm::StringRef key);
  /// From a string that starts with `$`.
  std::optional<Computed> parseComputed(mlir::StringAttr string);

  void reject(const llvm::Twine &message, mlir::Attribute culprit);
  /// Also rejects the fields that nothing has asked for.
  mlir::LogicalResult finish();

private:
  mlir::Type checkedElement(mlir::TypeAttr type);

  mlir::DictionaryAttr dictionary;
  ErrorStart error;
  llvm::SetVector<llvm::StringRef> known;
  bool isValid = true;
};

CompositeFilter readFilter(Fields &fields);

/// `place` names the list in an error.
mlir::FailureOr<ProfileRules> readRules(mlir::ArrayAttr list, mlir::Location location,
                                        llvm::StringRef place);

} // namespace hlokit::profiles
