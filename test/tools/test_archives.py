"""`.npz` files as NumPy writes and reads them."""

import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

SUBTRACT = """func.func @main(%a: tensor<3xf32> loc("größe"), %b: tensor<3xf32> loc("b")) -> tensor<3xf32> {
  %0 = stablehlo.subtract %a, %b : tensor<3xf32>
  return %0 : tensor<3xf32> }"""
ARRAYS = {"b": np.float32([1, 2, 3]), "größe": np.float32([10, 10, 10])}


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("limit", [50, zipfile.ZIP64_LIMIT])
def test_the_fields_of_a_large_archive_and_keys_in_any_script_are_read(tools, save, limit):
    with mock.patch.object(zipfile, "ZIP64_LIMIT", limit):
        save("in.npz", **ARRAYS)
    tools.output("hlokit run - in.npz -o out.npz", stdin=SUBTRACT, env={"LC_ALL": "C"})
    assert np.load("out.npz")["arr_0"].tolist() == [9, 8, 7]


def test_a_changed_element_fails_the_checksum(tools):
    np.savez("in.npz", **ARRAYS)
    archive = Path("in.npz")
    archive.write_bytes(archive.read_bytes().replace(ARRAYS["b"].tobytes(), np.float32([1, 2, 4]).tobytes()))
    assert "array 'b': the archive is damaged" in tools.refusal("hlokit run - in.npz", stdin=SUBTRACT)


def test_an_archive_may_be_empty(tools):
    tools.output("hlokit run - -o none.npz", stdin="func.func @main() { return }")
    assert not np.load("none.npz").files
    tools.output("hlokit run - none.npz", stdin="func.func @main() { return }")
