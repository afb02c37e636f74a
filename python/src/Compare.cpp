#include "hlokit/compare/Check.h"
#include "hlokit/compare/Diff.h"
#include "hlokit/compare/Extract.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/support/Text.h"
#include "python/src/Module.h"
#include "python/src/Values.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <thread>

using namespace mlir;
namespace nb = nanobind;

// Reports go to Python as dictionaries, whose keys are the fields of the classes in comparing.py.

namespace hlokit::python {
namespace {

std::string pathOf(nb::handle path) {
  auto bytes = nb::cast<nb::bytes>(path);
  return {bytes.c_str(), bytes.size()};
}

Tensors tensorsFor(nb::handle values, ArrayRef<Type> types, StringRef what) {
  Tensors tensors;
  for (nb::handle value : values) {
    Type type = tensors.size() < types.size() ? types[tensors.size()] : Type();
    tensors.push_back(isa_and_present<stablehlo::TokenType>(type)
                          ? Tensor::token()
                          : toTensor(value, type, what + " " + Twine(tensors.size())).dense());
  }
  return tensors;
}

nb::list readOnlyArrays(ArrayRef<Tensor> tensors, const Context &context) {
  nb::list arrays;
  for (const Tensor &tensor : tensors)
    arrays.append(toArray(tensor.dense(), /*isWritable=*/false, context));
  return arrays;
}

nb::object fieldsOf(const Case &piece, const Context &context) {
  return nb::make_tuple(Module{context, piece.module.get().clone()},
                        readOnlyArrays(piece.inputs, context),
                        readOnlyArrays(piece.expected, context));
}

nb::object fieldsOf(const Place &place) {
  return nb::make_tuple(place.op, place.composite, place.source, nb::tuple(nb::cast(place.within)));
}

nb::dict fieldsOf(const TrialsReport &report, const Context &context) {
  nb::list trials;
  for (const TrialsReport::Entry &trial : report.trials) {
    nb::list results;
    for (const ResultVerdict &result : trial.judgement.results)
      results.append(nb::make_tuple(result.agrees, result.largestError, result.outside));
    trials.append(nb::make_tuple(trial.number, trial.description, results));
  }
  nb::dict fields;
  fields["trials"] = trials;
  fields["differs"] = report.differs;
  fields["agrees"] = !report.differs && report.doubt.empty();
  fields["inputs"] =
      report.differs ? nb::object(readOnlyArrays(report.inputs, context)) : nb::none();
  return fields;
}

/// One call from Python: its program, its options, and the interrupt that ended it.
struct Request {
  Request(const Module &module, const nb::dict &given) : context(module.context) {
    check(*context, [&] {
      FailureOr<func::FuncOp> entry = findEntryFunction(*module.op);
      subject.function = entry.value_or(nullptr);
      return entry;
    });
    auto read = [&]<typename Field>(const char *name, Field &field) {
      if (given.contains(name) && !given[name].is_none())
        field = nb::cast<Field>(given[name]);
    };
    read("seed", options.seed), read("trials", options.trials), read("trial", options.onlyTrial);
    read("dynamic_size", options.dynamicSize), read("timeout", options.timeout);
    std::optional<double> absolute, relative;
    read("atol", absolute), read("rtol", relative);
    if (absolute || relative)
      options.tolerance = {absolute.value_or(Tolerance().absolute),
                           relative.value_or(Tolerance().relative)};
    if (!given["inputs"].is_none())
      options.inputs =
          tensorsFor(given["inputs"], flatTypes(subject.function.getArgumentTypes()), "argument");
    options.run.seed = options.seed;
    options.run.isCancelled = [this] {
      nb::gil_scoped_acquire held;
      if (!interrupt && PyErr_CheckSignals())
        interrupt.emplace();
      return interrupt.has_value();
    };
  }

  /// Without the GIL. An interrupt is raised after it, whatever it gave.
  void perform(function_ref<LogicalResult()> action) {
    checkWithoutGil(*context, [&] { return success(succeeded(action()) || interrupt); });
    if (interrupt)
      throw std::move(*interrupt);
  }

  Case asCase(nb::handle expected) const {
    return Case::of(subject.function, options.inputs.value_or(Tensors()),
                    tensorsFor(expected, flatTypes(subject.function.getResultTypes()), "result"));
  }

  Context context;
  Subject subject;
  CheckOptions options;
  std::optional<nb::python_error> interrupt;
};

/// `ask` takes a module and its inputs, and gives arrays, or the message of what it raised.
Backend functionBackend(nb::handle ask, Request &request) {
  return [ask, &request](const Case &question, double) -> FailureOr<Answer> {
    nb::gil_scoped_acquire held;
    try {
      nb::object said = ask(Module{request.context, question.module.get().clone()},
                            readOnlyArrays(question.inputs, request.context));
      if (nb::isinstance<nb::str>(said))
        return Answer{Fault::Refusal, nb::cast<std::string>(said)};
      Answer answer;
      for (const Tensor &result : tensorsFor(said, {}, "result"))
        answer.outputs.push_back({"", result});
      return answer;
    } catch (const Error &error) {
      return Answer{Fault::WrongOutputs, error.what()};
    } catch (nb::python_error &error) {
      if (error.matches(PyExc_Exception))
        return Answer{Fault::WrongOutputs, nb::str(error.value()).c_str()};
      request.interrupt.emplace(std::move(error));
      return failure();
    }
  };
}

nb::dict diff(const Module &first, const Module &second, const nb::dict &options) {
  Request request(first, options), other(second, options);
  // The second module may have a context of its own, whose errors belong to this call too.
  ScopedDiagnosticHandler forward(
      second.context.get(), [&, thread = std::this_thread::get_id()](Diagnostic &diagnostic) {
        if (first.context == second.context || std::this_thread::get_id() != thread)
          return failure();
        first.context->getDiagEngine().emit(std::move(diagnostic));
        return success();
      });
  FailureOr<DiffReport> report;
  request.perform(
      [&] { return report = diffPrograms(request.subject, other.subject, request.options); });
  nb::dict fields = fieldsOf(*report, first.context);
  fields["report"] = validText(report->describe());
  fields["in_first"] = report->inFirst ? fieldsOf(*report->inFirst) : nb::none();
  fields["in_second"] = report->inSecond ? fieldsOf(*report->inSecond) : nb::none();
  return fields;
}

nb::dict checkModule(const Module &module, nb::handle backend, const nb::dict &options) {
  Request request(module, options);
  if (nb::handle show = options["progress"]; !show.is_none())
    request.options.showProgress = [show, &request](StringRef line) {
      nb::gil_scoped_acquire held;
      try {
        show(validText(line));
      } catch (nb::python_error &error) {
        request.interrupt.emplace(std::move(error));
      }
    };
  FailureOr<Backend> made = functionBackend(backend, request);
  if (nb::isinstance<nb::bytes>(backend))
    request.perform([&, command = pathOf(backend), python = pathOf(options["python"])] {
      return made = makeBackend(command, python, request.options.run.isCancelled,
                                request.context.get());
    });
  std::optional<Case> stored;
  if (!options["expected"].is_none())
    stored = request.asCase(options["expected"]);

  FailureOr<CheckReport> report;
  request.perform([&, output = pathOf(options["output"])] {
    report = stored ? checkCase(*stored, *made, request.options)
                    : checkBackend(request.subject, *made, request.options);
    bool saves = succeeded(report) && report->piece && !output.empty();
    return saves ? report->piece->save(output) : LogicalResult(report);
  });
  nb::dict fields = fieldsOf(*report, module.context);
  nb::list places;
  for (const Place &place : report->places)
    places.append(fieldsOf(place));
  fields["report"] = validText(report->describe());
  fields["fault"] = report->differs ? nb::cast(faultName(report->whole.fault).str()) : nb::none();
  fields["case"] = report->piece ? fieldsOf(*report->piece, module.context) : nb::none();
  fields["places"] = places;
  fields["runs"] = report->runs;
  return fields;
}

nb::dict extract(const Module &module, std::vector<std::string> composites,
                 std::vector<std::string> ops, const nb::dict &options) {
  Request request(module, options);
  std::vector<std::pair<std::string, Case>> cases;
  request.perform([&] {
    return extractCases(request.subject, {std::move(composites), std::move(ops)}, request.options,
                        [&](StringRef name, Case made) {
                          cases.emplace_back(name, std::move(made));
                          return success();
                        });
  });
  nb::dict byName;
  for (const auto &[name, made] : cases)
    byName[name.c_str()] = fieldsOf(made, module.context);
  return byName;
}

void saveCase(const Module &module, const nb::dict &arrays, const nb::bytes &folder) {
  Request request(module, arrays);
  Case made = request.asCase(arrays["expected"]);
  request.perform([&, path = pathOf(folder)] { return made.save(path); });
}

nb::object loadCase(const nb::bytes &folder) {
  Context context = makeContext();
  FailureOr<Case> loaded;
  checkWithoutGil(*context, [&, path = pathOf(folder)] {
    return success(succeeded(loaded = Case::load(path, context.get())));
  });
  return fieldsOf(*loaded, context);
}

} // namespace

void bindCompare(nb::module_ &core) {
  core.def("diff", diff);
  core.def("check", checkModule);
  core.def("extract", extract);
  core.def("save_case", saveCase);
  core.def("load_case", loadCase);
}

} // namespace hlokit::python
