#pragma once

#include "hlokit/portable/read/Container.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

namespace hlokit::portable {

/// The attributes and types of a file, each decoded and checked when it is first used.
class Entries {
public:
  Entries(const Container &container, Fault &fault);

  /// These are null after a fault.
  Attribute attribute(Cursor &in, uint64_t index);
  Type type(Cursor &in, uint64_t index);
  std::optional<AsmDialectResourceHandle> resource(Cursor &in, uint64_t index);

  /// Null if the dialect is unknown, which is a fault if it `isNeeded` or the context is strict.
  Dialect *dialect(StringRef name, bool isNeeded);

  const Container &container;
  MLIRContext *const context;

private:
  /// What an entry comes to when all that it shares with others is spelled out.
  struct Extent {
    int depth = 0;
    uint64_t size = 0;
  };
  template <typename T>
  struct Decoded {
    T value;
    Extent extent;
  };

  template <typename T>
  T resolve(Cursor &in, uint64_t index, ArrayRef<Container::Entry> encoded,
            std::vector<Decoded<T>> &decoded);
  template <typename T>
  T decode(const Container::Entry &entry);

  Fault &fault;
  std::vector<Decoded<Attribute>> attributes;
  std::vector<Decoded<Type>> types;
  std::vector<std::optional<AsmDialectResourceHandle>> resources;
  /// The entries that are being decoded, outermost first.
  std::vector<Extent> open;
};

/// Reads the parts of entries. What it builds is valid, or null after a fault.
class EntryReader : public Cursor {
public:
  EntryReader(StringRef bytes, Entries &entries, Fault &fault)
      : Cursor(bytes, fault), entries(entries), context(entries.context) {}

  template <typename T = Attribute>
  T attribute() {
    return expect<T>(entries.attribute(*this, varint()));
  }

  template <typename T = Attribute>
  T optionalAttribute() {
    auto [index, isPresent] = flagged();
    return isPresent ? expect<T>(entries.attribute(*this, index)) : T();
  }

  template <typename T = Type>
  T type() {
    return expect<T>(entries.type(*this, varint()));
  }

  template <typename T, typename Value>
  T expect(Value value) {
    T typed = dyn_cast_if_present<T>(value);
    if (!typed)
      fault.damage() << "an attribute or a type is of the wrong kind for its place";
    return typed;
  }

  template <typename Read>
  auto list(Read read) {
    SmallVector<decltype(read())> items;
    for (size_t left = count(); left-- && ok();)
      items.push_back(read());
    return items;
  }

  /// The items of an array attribute.
  template <typename T>
  SmallVector<T> elements() {
    SmallVector<T> items;
    if (auto array = attribute<ArrayAttr>())
      for (Attribute item : array)
        items.push_back(expect<T>(item));
    return items;
  }

  /// T::get, unless there was a fault.
  template <typename T, typename... Parts>
  T make(const Parts &...parts) {
    return ok() ? T(T::get(parts...)) : T();
  }

  /// T::getChecked, unless there was a fault.
  template <typename T, typename... Parts>
  T check(Parts... parts) {
    auto emitError = [this] { return fault.damage(); };
    return ok() ? T::getChecked(function_ref<InFlightDiagnostic()>(emitError), std::move(parts)...)
                : T();
  }

  StringRef string() { return entries.container.string(*this, varint()); }
  SmallVector<int64_t> signedVarints();
  SmallVector<Type> types();
  APInt bits(unsigned width);
  APFloat floatBits(const llvm::fltSemantics &semantics);
  double f64() { return floatBits(APFloat::IEEEdouble()).convertToDouble(); }

  // Artifacts store these as the builtin dialect does.
  Attribute arrayAttribute();
  Attribute dictionaryAttribute();
  Attribute integerAttribute();
  Attribute floatAttribute();
  Attribute denseAttribute();
  Type functionType();
  Type rankedTensorType(Attribute encoding);
  Type plainType(ArrayRef<PlainType> known, uint64_t code);

  /// Always null.
  std::nullptr_t unknown(StringRef what, uint64_t code);

  Entries &entries;
  MLIRContext *const context;
};

Attribute readBuiltinAttribute(EntryReader &in);
Type readBuiltinType(EntryReader &in);
Attribute readStablehloAttribute(EntryReader &in);
Type readStablehloType(EntryReader &in);
Attribute readWireAttribute(EntryReader &in, AttributeCode code);
Type readWireType(EntryReader &in, TypeCode code);

} // namespace hlokit::portable
