"""Random scaled and sparse dot products, with their results worked out element by element."""

import numpy as np

ELEMENTS = {"float32": "f32", "int8": "i8"}


def type_of(array, dynamic=()):
    sizes = "".join("?x" if d in dynamic else f"{size}x" for d, size in enumerate(array.shape))
    return f"tensor<{sizes}{ELEMENTS[array.dtype.name]}>"


class ScaledDot:
    """[2, 3, 16] times [2, 16, 5], in batches along the first dimension."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.operands = [None, None]
        self.configs = {"block_scaling_config": [], "sparsity_config": []}
        kinds = self.rng.permutation([self.rng.integers(1, 4), self.rng.integers(4)])
        lhs = self._side("lhs", [2, 3, 16], 2, kinds[0])
        self.expected = lhs @ self._side("rhs", [2, 16, 5], 1, kinds[1])

    def text(self, dynamic=()):
        types = [type_of(array, dynamic) for array in self.operands]
        result = type_of(self.expected, dynamic)
        extra = ", ".join(f"%x{i}" for i in range(2, len(types)))
        configs = ", ".join(f"{name} = #stablehlo.{name}<{', '.join(s)}>" for name, s in self.configs.items() if s)
        return f"""func.func @main({", ".join(f"%x{i}: {type_}" for i, type_ in enumerate(types))}) -> {result} {{
          %y = stablehlo.dot_general %x0, %x1, [{extra}], batching_dims = [0] x [0], contracting_dims = [2] x [1]
            {{{configs}}} : ({", ".join(types)}) -> {result}
          return %y : {result}
        }}"""

    def _add(self, array):
        self.operands.append(array)
        return len(self.operands) - 1

    def _side(self, name, shape, dim, kind):
        is_scaled, is_sparse = kind & 1, kind & 2
        slots = int(self.rng.choice([2, 4])) if is_sparse else 1
        shape[dim] //= slots
        stored = self.rng.integers(-8, 8, shape).astype(self.rng.choice(["int8", "float32"]))
        self.operands[name == "rhs"] = stored
        values = stored.astype(np.float32)
        if is_scaled:
            values = self._scaled(name, values, dim)
        return self._expanded(name, values, dim, slots) if is_sparse else values

    def _scaled(self, name, values, dim):
        def only(number, other):
            return [number if d == dim else other for d in range(3)]

        size = values.shape[dim]
        k = np.arange(size)
        count, block, fields = [
            (size // 2, k // 2, ""),
            (size // 3 + 2, k // 3, f", block_sizes = {only(3, 1)}"),
            (size // 2, k // 4 * 2 + k % 2, f", strides = {only(2, 0)}, steps = {only(1, 0)}"),
            (2, k % 4 // 2, f", strides = {only(4, 0)}, steps = {only(2, 0)}"),
        ][self.rng.integers(4)]
        shape = [count if d == dim else values.shape[d] for d in range(3)]
        scale = (self.rng.integers(1, 9, shape) / 4).astype(np.float32)
        fields = f"scale_idx = {self._add(scale)}{fields}"
        if self.rng.integers(2):
            zero = self.rng.integers(-4, 4, shape).astype(np.int8)
            fields += f", zero_idx = {self._add(zero)}"
            values = values - zero.take(block, dim)
        self.configs["block_scaling_config"].append(f"{name} = <{fields}>")
        return values * scale.take(block, dim)

    def _expanded(self, name, values, dim, slots):
        stride = int(self.rng.choice([1, 2, 4]))
        indices = self.rng.integers(slots, size=values.shape).astype(np.int8)
        self.configs["sparsity_config"].append(
            f"{name} = <num_non_zero = 1, block_size = {slots}, dimension = {dim}, stride = {stride}, "
            f"idx = {self._add(indices)}>"
        )
        dense = np.zeros([size * slots if d == dim else size for d, size in enumerate(values.shape)], np.float32)
        for index in np.ndindex(values.shape):
            place = list(index)
            place[dim] = (index[dim] // stride * slots + indices[index]) * stride + index[dim] % stride
            dense[tuple(place)] = values[index]
        return dense
