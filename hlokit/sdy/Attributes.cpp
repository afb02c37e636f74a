#include "hlokit/sdy/Attributes.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "hlokit/sdy/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "hlokit/sdy/Attributes.cpp.inc"

void mlir::sdy::SdyDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "hlokit/sdy/Attributes.cpp.inc"
      >();
}
