"""Runs each fuzzer of the sanitizer build, seeded with our own test inputs."""

import argparse
import hashlib
import io
import itertools
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-sanitize/test"
LARGEST_INPUT = 4096


def programs():
    for path in [*ROOT.glob("test/**/*.mlir"), *ROOT.glob("examples/*.mlir")]:
        for part in path.read_bytes().split(b"// -----"):
            program = re.sub(rb"(?m)^\s*//.*\n", b"", part)
            yield from [program] if len(program) <= LARGEST_INPUT else single_functions(program)


def single_functions(program):
    """Each function of a long program, after its aliases and meshes."""
    head = b"".join(re.findall(rb"(?m)^ *(?:[!#]\w+ =|sdy\.mesh ).*\n", program))
    return (head + found[0] for found in re.finditer(rb"(?ms)^( *)func\.func .*?^\1}\n", program))


def artifacts():
    for program in programs():
        for tool, *flags in (
            ("hlokit-translate", "--serialize", "--target=current"),
            ("hlokit-translate", "--serialize", "--target=0.9.0"),
            ("hlokit-opt", "--emit-bytecode"),
        ):
            yield subprocess.run([ROOT / "build/bin" / tool, *flags], input=program, capture_output=True).stdout


def exports():
    return (path.read_bytes() for path in ROOT.glob("test/portable/inputs/*.jax"))


def shardings():
    for mesh in ('<["a"=2, "b"=4]>', '<["a"=2, "b"=4], device_ids=[5, 0, 3, 6, 1, 7, 2, 4]>'):
        cuts = ('[{"a"}, {"b"}]', '[{"b":(1)2, "a"}, {?}p1], replicated={"b":(2)2}', '[{}, {"b"}], unreduced=max{"a"}')
        for into, out in itertools.product(cuts, repeat=2):
            yield f'{mesh}\n<@m, {into}>\n<@m, {out}>\n{{"a", "b"}}'.encode()
    yield b'<[], device_ids=[1]>\n<@m, []>\n<mesh<["c"=1]>, [{"c"}, {}]>\n{}'
    for whole in ("{devices=[2,2]3,1,0,2}", "{devices=[2,1,2]<=[2,2]T(1,0) last_tile_dim_replicate}", "{replicated}"):
        for piece in ("{manual}", "{devices=[1,1,4]<=[4] last_tile_dims={manual}}"):
            yield f"{whole}\n{piece}\n{piece}\n{whole}".encode()


def markers():
    for program in programs():
        for quoted in re.findall(rb'backend_config = "((?:[^"\\]|\\.)*)"', program):
            yield re.sub(rb'\\22|\\"', b'"', quoted)


def arrays():
    for dtype in ("<f4", ">f8", "?", "<i2", "u1", "<c8"):
        for array in (np.ones((), dtype), np.ones((2, 3), dtype, order="F"), np.ones((0, 2), dtype)):
            for save in (np.save, np.savez, np.savez_compressed):
                file = io.BytesIO()
                save(file, array)
                yield file.getvalue()


SEEDS = {
    "Text": programs,
    "Artifact": artifacts,
    "Exported": exports,
    "Sharding": shardings,
    "Marker": markers,
    "Array": arrays,
}
DICTIONARIES = {"Text": "text.dict", "Sharding": "text.dict", "Artifact": "binary.dict", "Exported": "binary.dict"}


def fuzz(name, seconds):
    corpus = BUILD / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in SEEDS[name]():
        if 0 < len(seed) <= LARGEST_INPUT:
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    options = [f"-max_total_time={seconds}", f"-max_len={LARGEST_INPUT}", "-timeout=10", "-rss_limit_mb=4096"]
    if name in DICTIONARIES:
        options.append(f"-dict={Path(__file__).with_name(DICTIONARIES[name])}")
    return subprocess.run([BUILD / f"{name}Fuzzer", corpus, f"-artifact_prefix={BUILD}/{name}-", *options]).returncode


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzers", nargs="*", help=", ".join(SEEDS))
    parser.add_argument("--seconds", type=int, default=600)
    arguments = parser.parse_args()
    failed = [name for name in arguments.fuzzers or SEEDS if fuzz(name, arguments.seconds)]
    sys.exit(f"Faults were found by: {', '.join(failed)}. Their inputs are in {BUILD}." if failed else None)
