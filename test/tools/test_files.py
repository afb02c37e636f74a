"""Programs are read in every form, and output replaces a file only when it is complete."""

import os
import re
import stat
from pathlib import Path

import pytest

PROGRAM = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // Twice x, naïvely.
  %0 = stablehlo.add %x, %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}
"""


def test_every_form_is_read_by_its_content(tools, reader):
    for writer in ("hlokit-opt", "hlokit-opt --emit-bytecode", "hlokit-translate --serialize --target=1.0.0"):
        content = tools.output(writer, stdin=PROGRAM)
        Path("program.txt").write_bytes(content)
        tools.output(reader, "program.txt")
        tools.output(reader, stdin=content)
        assert tools.text("hlokit-opt", stdin=content) == tools.text("hlokit-opt", stdin=PROGRAM)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("command", ["hlokit-opt", "hlokit-translate --deserialize"])
def test_byte_order_marks_and_line_ends_make_no_difference(tools, command, encoding, line_end):
    def saved(text):
        return text.replace("\n", line_end).encode(encoding)

    two = PROGRAM + "// -----\n" + PROGRAM
    command += " --split-input-file"
    assert tools.text(command, stdin=saved(two)) == tools.text(command, stdin=two)
    assert ":3:8: error" in tools.refusal(command, stdin=saved(PROGRAM.replace("add", "plus")))


@pytest.mark.parametrize(
    ("path", "cause"), [("missing.mlir", "No such file"), (".", "not a saved program"), ("zeros", "not a program")]
)
def test_a_file_that_is_no_program_is_named(tools, reader, path, cause):
    Path("zeros").write_bytes(bytes(100))
    assert re.match(f"{path}: error: .*{cause}", tools.refusal(reader, path))


def test_nothing_is_a_program_only_for_hlokit_opt(tools, reader):
    if reader == "hlokit-opt":
        assert tools.text(reader).split() == ["module", "{", "}"]
    else:
        assert "it is empty" in tools.refusal(reader)


@pytest.mark.parametrize("writer", ["hlokit-opt", "hlokit-translate --serialize", "hlokit run --random"])
class TestOutput:
    def test_bad_input_leaves_the_old_file(self, tools, writer):
        Path("out").write_text("old")
        tools.refusal(writer, "-o", "out", stdin=PROGRAM.replace("%x, %x", "%x, %y"))
        assert {path.name: path.read_text() for path in Path().iterdir()} == {"out": "old"}

    def test_a_write_that_stops_halfway_leaves_the_old_file(self, tools, writer):
        Path("out").write_text("old")
        assert "out: error: cannot write" in tools.refusal(writer, "-o", "out", stdin=PROGRAM, file_size=20)
        assert {path.name: path.read_text() for path in Path().iterdir()} == {"out": "old"}

    def test_a_full_disk_is_an_error(self, tools, writer):
        with Path("/dev/full").open("wb") as full:
            assert "No space left" in tools.refusal(writer, stdin=PROGRAM, stdout=full)

    def test_a_missing_folder_is_an_error(self, tools, writer):
        assert "no/out: error: cannot write" in tools.refusal(writer, "-o", "no/out", stdin=PROGRAM)

    def test_a_pipe_is_written_and_kept(self, tools, writer):
        os.mkfifo("pipe")
        end = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
        tools.output(writer, "-o", "pipe", stdin=PROGRAM)
        assert os.read(end, 1 << 16) == tools.output(writer, "-o", "-", stdin=PROGRAM)
        assert Path("pipe").is_fifo()
        os.close(end)


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_leads_to_the_file_that_is_replaced(tools, exists):
    Path("100%").mkdir()
    Path("100%/link").symlink_to("real")
    if exists:
        Path("100%/real").write_text("old")
    tools.output("hlokit-opt -o 100%/link", stdin=PROGRAM)
    assert Path("100%/link").is_symlink()
    assert "stablehlo.add" in Path("100%/real").read_text()


def test_a_file_may_be_its_own_input_and_keeps_its_permissions(tools, transformer):
    path = Path("model.mlir")
    path.write_text(transformer)
    path.chmod(0o640)
    tools.output("hlokit-opt model.mlir -o model.mlir")
    assert path.read_text() == tools.text("hlokit-opt", stdin=transformer)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_descriptor_is_written_where_it_stands(tools):
    Path("log").write_text("before\n")
    with Path("log").open("ab") as log:
        tools.output("hlokit-opt -o /dev/fd/1", stdin=PROGRAM, stdout=log)
    assert Path("log").read_text().startswith("before\nmodule {")


@pytest.mark.parametrize(
    "command", ["hlokit-opt", "hlokit-translate", "hlokit", "hlokit info", "hlokit run", "hlokit diff", "hlokit view"]
)
def test_help_is_short_and_names_real_options(tools, command):
    text = tools.text(command, "--help")
    assert len(text.splitlines()) <= 50 and max(map(len, text.splitlines())) <= 100
    before, example = text.split("Example:")
    options = before + example.partition("\n\n")[2]
    known = tools.text(command, "--help-list-hidden") + " --PASS "
    assert [flag for flag in re.findall(r"--[\w-]*\w", options) if not re.search(flag + r"[ =\[\n]", known)] == []


def test_a_wrong_command_line_is_an_error(tools):
    assert "'infos' is not a command" in tools.refusal("hlokit infos")
    assert tools.call("hlokit-opt --hlokit-misspelt").returncode == 1
    assert "give one of" in tools.refusal("hlokit-translate --serialize --interpret")
