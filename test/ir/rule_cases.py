"""Turns a file of test/ir/rules into programs that break one rule each.

Such a file holds valid functions, split by `// -----`. Each is named after the op that it shows, which defines `%r`.
Comments say how to break it. An edit is `old => new`, applies everywhere in the function, and is joined by ` && `:

    // C3: EDITS                 the op must now be rejected under constraint C3
    // "some words": EDITS       ... or with these words, where its rule has no number
    // ALSO op op ...[: EDITS]   the function and its cases hold for these ops too

As a script, prints the cases of a file for `hlokit-opt --split-input-file --verify-diagnostics`.
"""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

FILES = sorted(Path(__file__).with_name("rules").glob("*.mlir"))
OPT = Path(os.environ.get("HLOKIT_BIN", Path(__file__).parents[2] / "build/bin")) / "hlokit-opt"
SPLIT = "// -----\n"


@dataclass
class Sample:
    op: str
    program: str
    broken: list[tuple[str, str]]  # A label or quoted words, and the program that earns them.


def edited(program, edits):
    for edit in filter(None, edits.split(" && ")):
        old, new = (side.strip() for side in edit.split("=>"))
        assert old in program, f"nothing to replace for `{edit}` in\n{program}"
        program = program.replace(old, new)
    return program


def samples(path):
    for part in path.read_text().split(SPLIT):
        program = re.sub(r"(?m)^\s*//.*\n", "", part).strip() + "\n"
        op = re.search(r"func\.func @(\w+)", program)[1]
        cases = re.findall(r'(?m)^// ([CI]\d+|".*?"): (.*)$', part)
        variants = [(op, "")]
        for others, edits in re.findall(r"(?m)^// ALSO ([\w ]+)(?:: (.*))?$", part):
            variants += [(other, edits) for other in others.split()]
        for name, edits in variants:
            valid = edited(re.sub(rf"(?<=[@.]){op}\b", name, program), edits)
            yield Sample(name, valid, [(label, edited(valid, breaking)) for label, breaking in cases])


def expecting(label, program):
    words = label.strip('"') if label.startswith('"') else f"({label})"
    return re.sub(r"(?m)^(?= *%r\b)", lambda _: f"  // expected-error @+1 {{{{{words}}}}}\n", program, count=1)


if __name__ == "__main__":
    for sample in samples(Path(sys.argv[1])):
        print(SPLIT.join([sample.program, *(expecting(*case) for case in sample.broken), ""]))
