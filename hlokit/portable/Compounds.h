#pragma once

#include "hlokit/portable/Schema.h"

// The attributes, such as dimension numbers, that an artifact stores member by member.

namespace hlokit::portable {

struct Compound {
  /// `Same`, with no values, for any other attribute.
  Kind kind;
  SmallVector<Attribute, 9> values;
};

Compound splitCompound(Attribute value);

/// Null if a member is of the wrong kind.
Attribute joinCompound(Kind kind, ArrayRef<Attribute> values,
                       function_ref<InFlightDiagnostic()> emitError);

/// The list that a tensor stands for, if it is one.
std::optional<SmallVector<int64_t>> storedIntegers(Attribute value);

} // namespace hlokit::portable
