#pragma once

#include "hlokit/portable/Schema.h"

// Conversion between the attributes of an op and the values of its row's slots.

namespace hlokit::portable {

bool isDefault(Default absent, Attribute value);

/// Appends a value for each slot of `field`, defaults included.
void splitField(const Field &field, Operation *op, SmallVectorImpl<Attribute> &values);

/// The attributes that `values` stand for, less the defaults. It takes a value for each slot of the
/// row, null for those that the stored revision lacks. On failure, it names the faulty attribute.
LogicalResult joinFields(const OpRow &row, ArrayRef<Attribute> values, NamedAttrList &attributes,
                         function_ref<InFlightDiagnostic()> emitError);

} // namespace hlokit::portable
