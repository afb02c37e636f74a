"""engine="xla" on what needs more than compiling: several devices, LAPACK, resources and the newest ops."""

import os
import subprocess
import sys

import jax
import numpy as np
from scaled_dots import ScaledDot

import hlokit


def in_a_new_process(script, *arguments):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", script, *arguments], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_partitions_are_spread_over_devices():
    in_a_new_process('''import jax, hlokit, numpy as np
jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), "x")
x = np.arange(8, dtype="f4").reshape(4, 2)

total = jax.shard_map(lambda x: jax.lax.psum(x.sum(), "x"), mesh=mesh, in_specs=jax.P("x"), out_specs=jax.P())
function = jax.jit(lambda x: (x * 2, total(x)), in_shardings=jax.NamedSharding(mesh, jax.P("x")))
with_shardy = function.lower(x).as_text()
assert "num_partitions = 2" in with_shardy and "sdy.manual_computation" in with_shardy

without_shardy = """module attributes {mhlo.num_partitions = 2 : i32} {
  func.func @main(%x: tensor<4x2xf32> {mhlo.sharding = "{devices=[2,1]<=[2]}"}) -> (tensor<4x2xf32>, tensor<f32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %doubled = stablehlo.add %x, %x : tensor<4x2xf32>
    %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0, 1]
      : (tensor<4x2xf32>, tensor<f32>) -> tensor<f32>
    return %doubled, %sum : tensor<4x2xf32>, tensor<f32>
  }
}"""
for text in (with_shardy, without_shardy):
    doubled, total = hlokit.parse(text).run(x, engine="xla")
    assert (doubled == x * 2).all() and total == 28''')


def test_lapack_before_jax_has_used_it():
    text = jax.jit(jax.numpy.linalg.cholesky).lower(np.eye(2, dtype="f4")).as_text()
    assert "lapack_" in text
    script = """import hlokit, sys
assert hlokit.parse(sys.argv[1]).run([[4, 0], [0, 9]], engine="xla")[0].tolist() == [[2, 0], [0, 3]]"""
    in_a_new_process(script, text)


def test_resources():
    module = hlokit.parse("""func.func @main() -> tensor<2xi16> {
      %c = stablehlo.constant dense_resource<numbers> : tensor<2xi16>
      return %c : tensor<2xi16>
    }
    {-# dialect_resources: {builtin: {numbers: "0x0200000001000200"}} #-}""")
    assert module.run(engine="xla")[0].tolist() == [1, 2]


def test_ops_that_jaxlib_may_not_know():
    module = hlokit.parse("""func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %0 = stablehlo.exp2 %x : tensor<2xf32>
      %1 = stablehlo.log2 %x : tensor<2xf32>
      %2 = stablehlo.fma %0, %x, %1 : tensor<2xf32>
      return %2 : tensor<2xf32>
    }""")
    np.testing.assert_allclose(module.run([2, 4], engine="xla")[0], [9, 66], rtol=1e-6)
    dot = ScaledDot(0)
    np.testing.assert_array_equal(hlokit.parse(dot.text()).run(*dot.operands, engine="xla")[0], dot.expected)
