#include "hlokit/interpreter/Interpreter.h"

#include "hlokit/io/Registration.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>
#include <thread>

using namespace hlokit;
using namespace mlir;

namespace {

class Interpreter : public testing::Test {
protected:
  Interpreter() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler([&](Diagnostic &d) { errors += d.str(); });
  }

  Operation *parse(const std::string &text) {
    module = parseSourceString<ModuleOp>(text, &context);
    if (!module)
      throw std::invalid_argument(errors);
    return &findEntryFunction(*module)->front().front();
  }

  Executable plan(const std::string &text, UserKernels kernels = {}) {
    parse(text);
    return Executable::plan(*findEntryFunction(*module), std::move(kernels)).value();
  }

  void expectError(LogicalResult result, StringRef part) {
    EXPECT_TRUE(failed(result));
    EXPECT_TRUE(StringRef(errors).contains(part)) << errors;
    errors.clear();
  }

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  std::string errors;
};

Tensor filled(ArrayRef<int64_t> shape, double value, ElementType type = ElementType::I32) {
  return Tensor::scalar(type, value).broadcast(shape).writable();
}

constexpr const char *nestedComposites = R"(
  func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.composite "test.outer" %x {decomposition = @outer} : (tensor<2xi32>) -> tensor<2xi32>
    return %0 : tensor<2xi32>
  }
  func.func private @outer(%x: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.composite "test.twice" %x {decomposition = @twice} : (tensor<2xi32>) -> tensor<2xi32>
    %1 = stablehlo.negate %0 : tensor<2xi32>
    return %1 : tensor<2xi32>
  }
  func.func private @twice(%x: tensor<2xi32>) -> tensor<2xi32> {
    %0 = stablehlo.add %x, %x : tensor<2xi32>
    return %0 : tensor<2xi32>
  })";

TEST_F(Interpreter, LeavesArgumentsAloneAndGivesEachResultItsOwnMemory) {
  Executable executable = plan(R"(
    func.func @main(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) {
      %0 = stablehlo.negate %x : tensor<2xi32>
      return %x, %0, %0 : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>
    })");
  Tensor argument = filled({2}, 3);
  Tensors results = executable.run(argument).value();
  EXPECT_EQ(argument.integers(), Dims({3, 3}));
  EXPECT_EQ(results[2].integers(), Dims({-3, -3}));
  for (const Tensor &result : results)
    EXPECT_TRUE(result.isWritable());
}

TEST_F(Interpreter, NamesAWrongArgument) {
  Executable executable = plan(nestedComposites);
  expectError(executable.run({}), "takes 1 arguments, but was given 0");
  expectError(executable.run(filled({3}, 0)), "argument 0 is int32[3], but must be int32[2]");
  expectError(executable.run(filled({2}, 0, ElementType::F32)), "argument 0 is float32[2]");
}

TEST_F(Interpreter, RunsUserKernelsAndHoldsThemToTheirTypes) {
  Tensors given = {filled({2}, 7)};
  UserKernels kernels;
  kernels.composites["test.twice"] = [&](Operation *, ArrayRef<Tensor> operands) {
    if (operands[0].integers()[0] < 0)
      throw std::domain_error("no negatives");
    return given;
  };
  Executable executable = plan(nestedComposites, kernels);
  EXPECT_EQ(executable.run(filled({2}, 1)).value()[0].integers(), Dims({-7, -7}));
  EXPECT_EQ(given[0].integers(), Dims({7, 7}));
  expectError(executable.run(filled({2}, -1)), "failed in its kernel: no negatives");
  given = {filled({1}, 7)};
  expectError(executable.run(filled({2}, 1)), "result 0 is int32[1], but must be int32[2]");
  given.clear();
  expectError(executable.run(filled({2}, 1)), "has 1 results, but its kernel gave 0");
}

TEST_F(Interpreter, ProfilesAndObservesComposites) {
  Profile profile;
  Dims seen;
  auto observe = [&](Operation *, ArrayRef<Tensor> results) {
    seen.push_back(results[0].integers()[0]);
  };
  ASSERT_TRUE(
      succeeded(plan(nestedComposites)
                    .run(filled({2}, 4), {.profile = &profile, .observeComposite = observe})));
  EXPECT_EQ(seen, Dims({8, -8}));
  EXPECT_EQ(profile.ops["stablehlo.composite"].calls, 2);
  EXPECT_EQ(profile.ops["stablehlo.add"].calls, 1);
  EXPECT_GT(profile.composites["test.outer"].seconds, profile.composites["test.twice"].seconds);
}

TEST_F(Interpreter, StopsWhenCancelled) {
  Executable executable = plan(R"(
    func.func @main(%x: tensor<i1>) {
      %0 = stablehlo.while(%go = %x) : tensor<i1>
        cond { stablehlo.return %go : tensor<i1> } do { stablehlo.return %go : tensor<i1> }
      return
    })");
  int asked = 0;
  expectError(executable.run(filled({}, 1, ElementType::Bool),
                             {.isCancelled = [&] { return ++asked == 3; }}),
              "'stablehlo.while' op was cancelled");
}

TEST_F(Interpreter, UpdatesALoopsBufferInPlaceWithinTheMemoryLimit) {
  Executable executable = plan(R"(
    func.func @main(%x: tensor<100000xi32>) -> tensor<100000xi32> {
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %one = stablehlo.constant dense<1> : tensor<i32>
      %end = stablehlo.constant dense<10> : tensor<i32>
      %0:2 = stablehlo.while(%i = %zero, %buffer = %x) : tensor<i32>, tensor<100000xi32> cond {
        %go = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %next = stablehlo.add %i, %one : tensor<i32>
        %doubled = "stablehlo.case"(%zero) ({
          %sum = stablehlo.add %buffer, %buffer : tensor<100000xi32>
          stablehlo.return %sum : tensor<100000xi32>
        }, {
          stablehlo.return %buffer : tensor<100000xi32>
        }) : (tensor<i32>) -> tensor<100000xi32>
        %row = stablehlo.dynamic_slice %doubled, %i, sizes = [4] : (tensor<100000xi32>, tensor<i32>) -> tensor<4xi32>
        %updated = stablehlo.dynamic_update_slice %doubled, %row, %next : (tensor<100000xi32>, tensor<4xi32>, tensor<i32>) -> tensor<100000xi32>
        stablehlo.return %next, %updated : tensor<i32>, tensor<100000xi32>
      }
      return %0#1 : tensor<100000xi32>
    })");
  Tensor argument = filled({100000}, 1);
  EXPECT_EQ(executable.run(argument, {.memoryLimit = 401'000}).value()[0].integers()[5], 1024);
  expectError(executable.run(argument, {.memoryLimit = 399'000}), "memory limit of 399000 bytes");
}

TEST_F(Interpreter, FusesNoLoopsThatWouldKeepTheirOperandsAlive) {
  std::string text = R"(
    !half = tensor<50000xi32>
    !whole = tensor<100000xi32>
    func.func @main(%x: !half, %sum0: !whole) -> !whole {)";
  for (int i = 0; i < 20; ++i)
    text += llvm::formatv(
        "%term{0} = stablehlo.concatenate %x, %x, dim = 0 : (!half, !half) -> !whole\n"
        "%sum{1} = stablehlo.add %sum{0}, %term{0} : !whole\n",
        i, i + 1);
  FailureOr<Tensors> results =
      plan(text + "return %sum20 : !whole }")
          .run({filled({50000}, 1), filled({100000}, 1)}, {.memoryLimit = 800'000});
  EXPECT_EQ(results.value()[0].integers().back(), 21);
}

TEST_F(Interpreter, ReducesABroadcastWithoutSpellingItOut) {
  Executable executable = plan(R"(
    func.func @main(%x: tensor<3000xi16>) -> tensor<2000xi16> {
      %zero = stablehlo.constant dense<0> : tensor<i16>
      %0 = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<3000xi16>) -> tensor<2000x3000xi16>
      %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2000x3000xi16>, tensor<i16>) -> tensor<2000xi16>
      return %1 : tensor<2000xi16>
    })");
  FailureOr<Tensors> results =
      executable.run(filled({3000}, 2, ElementType::I16), {.memoryLimit = 2'000'000});
  EXPECT_EQ(results.value()[0].integers(), Dims(2000, 6000));
}

TEST_F(Interpreter, AllowsCallsToADepthOfAThousand) {
  auto chain = [](int depth) {
    std::string text = "func.func @main() { call @f1() : () -> ()\n return }";
    for (int i = 1; i < depth; ++i)
      text += llvm::formatv("func.func @f{0}() {{ call @f{1}() : () -> ()\n return }", i, i + 1);
    return text + llvm::formatv("func.func @f{0}() {{ return }", depth).str();
  };
  EXPECT_TRUE(succeeded(plan(chain(1000)).run({})));
  expectError(plan(chain(1001)).run({}), "exceeds the limit of 1000 on the depth of calls");
}

TEST_F(Interpreter, RunsOnePlanOnSeveralThreadsWithDifferentShapes) {
  Executable executable = plan(R"(
    func.func @main(%x: tensor<?xi32>) -> tensor<i32> {
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %0 = stablehlo.multiply %x, %x : tensor<?xi32>
      %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<?xi32>, tensor<i32>) -> tensor<i32>
      return %1 : tensor<i32>
    })");
  std::vector<std::jthread> threads;
  for (int value = 1; value <= 4; ++value)
    threads.emplace_back([&, value] {
      for (int64_t size = 0; size < 100'000; size += 4999)
        EXPECT_EQ(executable.run(filled({size}, value)).value()[0].integers()[0],
                  size * value * value);
    });
}

TEST_F(Interpreter, StopsRecursionThroughManyRegionsBeforeTheStackEnds) {
  std::string body = "func.call @main() : () -> ()\n";
  for (int depth = 0; depth < 30; ++depth)
    body = llvm::formatv(R"("stablehlo.while"() ({{ stablehlo.return %true : tensor<i1> },
                                                 {{ {0} stablehlo.return }) : () -> ())",
                         body);
  Executable executable =
      plan("func.func @main() { %true = stablehlo.constant dense<true> : tensor<i1>" + body +
           "return }");
  expectError(executable.run({}), "exceeds the limit of 6 MiB of stack");
}

TEST_F(Interpreter, FoldsConstantsSilently) {
  Operation *add = parse(R"(
    func.func @main(%x: tensor<?xindex>, %y: tensor<?xindex>) {
      %0 = arith.addi %x, %y : tensor<?xindex>
      return
    })");
  Builder builder(&context);
  ElementsAttr two = builder.getIndexTensorAttr({1, 2}),
               three = builder.getIndexTensorAttr({1, 2, 3});
  EXPECT_EQ(evaluateConstants(add, {two, two}).value()[0], builder.getIndexTensorAttr({2, 4}));
  EXPECT_TRUE(failed(evaluateConstants(add, {two, three})));
  EXPECT_EQ(errors, "");
  expectError(evaluate(add, {Tensor::fromAttribute(two), Tensor::fromAttribute(three)}),
              "needs operands of one shape, but has [2] and [3]");
}

} // namespace
