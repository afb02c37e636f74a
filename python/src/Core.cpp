#include "python/src/Module.h"
#include "python/src/Prepare.h"
#include "python/src/Views.h"

NB_MODULE(_core, core) {
  // A module that a daemon thread or a cache still holds at exit is no fault.
  nanobind::set_leak_warnings(false);
  nanobind::exception<hlokit::python::Error> error(core, "Error");
  error.attr("__module__") = "hlokit";
  error.attr("__doc__") = "A fault in a program, its inputs or a file, with where it lies.";
  hlokit::python::bindModule(core);
  hlokit::python::bindViews(core);
  hlokit::python::bindRewriting(core);
  hlokit::python::bindRaising(core);
  hlokit::python::bindPlan(core);
  hlokit::python::bindCompare(core);
  hlokit::python::bindPrepare(core);
  hlokit::python::bindBuilder(core);
}
