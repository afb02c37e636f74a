#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/StringMap.h"

namespace hlokit {

/// Makes a module one op at a time, from names and text, for a front end in another language. That
/// holds only numbers for values and regions, so a stale one is an error and never a dangling
/// pointer. A failure, or a null result, has been reported as a diagnostic.
class Assembler {
public:
  using Handles = std::vector<size_t>;
  using TypeNames = std::vector<std::string>;

  explicit Assembler(mlir::MLIRContext *context);
  Assembler(const Assembler &) = delete;
  Assembler &operator=(const Assembler &) = delete;
  ~Assembler();

  /// For what is made from now on. The name and the file may be empty.
  void setLocation(llvm::StringRef name, llvm::StringRef file, unsigned line);

  /// Ops go into the new region until it is ended. Gives its arguments.
  mlir::FailureOr<Handles> beginRegion(const TypeNames &argumentTypes);
  mlir::FailureOr<size_t> endRegion();

  mlir::Value valueOf(size_t handle) const;
  mlir::LogicalResult nameValue(size_t handle, llvm::StringRef name);

  mlir::Attribute parse(llvm::StringRef text);
  /// A constant of a tensor type, from the bytes of all its elements or of one that fills it.
  mlir::Attribute elements(const std::string &typeName, llvm::ArrayRef<char> bytes);

  /// Without `types`, the op's shape function gives them.
  mlir::FailureOr<Handles> create(llvm::StringRef name, const Handles &operands,
                                  llvm::ArrayRef<mlir::NamedAttribute> attributes,
                                  const std::optional<TypeNames> &types, const Handles &bodies);

  /// Hands over what was built, verified and less its dead ops, and starts afresh.
  mlir::OwningOpRef<mlir::ModuleOp> finish();

private:
  void reset();
  Handles remember(mlir::ValueRange results);
  mlir::LogicalResult parseTypes(const TypeNames &names, llvm::SmallVectorImpl<mlir::Type> &types);
  mlir::InFlightDiagnostic error() const;

  mlir::MLIRContext *context;
  mlir::Location location;
  std::vector<mlir::Value> values;
  std::vector<std::unique_ptr<mlir::Region>> regions;
  llvm::SmallVector<size_t> open;
  llvm::StringMap<mlir::Attribute> parsed;
};

} // namespace hlokit
