#pragma once

#include <nanobind/nanobind.h>

namespace hlokit::python {

void bindPrepare(nanobind::module_ &core);

} // namespace hlokit::python
