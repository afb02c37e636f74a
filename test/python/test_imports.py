"""The package's modules import each other in no circle, not even inside a function."""

import ast
import graphlib
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def order_of_imports(folder):
    paths = {
        ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__"): path
        for path in folder.rglob("*.py")
    }

    def imported(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                for name in (f"{node.module}.{alias.name}" for alias in node.names):
                    yield name if name in paths or name == "hlokit._core" else node.module

    return list(graphlib.TopologicalSorter({name: set(imported(path)) for name, path in paths.items()}).static_order())


def test_the_package_has_no_circle():
    order = order_of_imports(ROOT / "python")
    assert order.index("hlokit.torch.ops.graph") < order.index("hlokit.torch.export") < order.index("hlokit.torch")


def test_a_circle_is_found(tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p/a.py").write_text("from p import b")
    (tmp_path / "p/b.py").write_text("def late():\n    from p.a import name")
    with pytest.raises(graphlib.CycleError):
        order_of_imports(tmp_path)


@pytest.mark.parametrize("version", ["2.12.1", "2.14.0+cpu", "3.0.0a0"])
def test_another_pytorch_is_refused(version):
    from hlokit.torch._versions import check_version

    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["torch"][0]
    with pytest.raises(ImportError, match=f"pip install '{wanted}'"):
        check_version(version)
