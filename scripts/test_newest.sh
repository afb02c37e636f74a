#!/usr/bin/env bash
# Builds the wheel for Python 3.12 and later from the libraries in build/, installs it under
# Python 3.13, and runs the tests that involve JAX against the newest JAX. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$PWD/build-newest
python=$folder/env/bin/python
if [[ -x $python ]]; then
  :
elif command -v micromamba >/dev/null; then
  micromamba create --yes --quiet --prefix "$folder/env" --channel conda-forge python=3.13 pip
elif command -v python3.13 >/dev/null; then
  python3.13 -m venv "$folder/env"
else
  echo "LEFT OUT: the tests against the newest JAX need micromamba or python3.13 on PATH." >&2
  exit 0
fi

pip() { "$python" -m pip --quiet --disable-pip-version-check "$@"; }
export PIP_ROOT_USER_ACTION=ignore
pip install -r scripts/requirements-newest.txt
pip wheel --no-deps --no-build-isolation --wheel-dir "$folder" -C build-dir="$folder/cmake" \
  -C build.targets=_core -C cmake.define.HLOKIT_BORROW="$PWD/build" .
pip install --no-deps --force-reinstall "$folder"/hlokit-*-cp312-abi3-*.whl

# PyTorch and the back ends are not in this environment.
mapfile -t tests < <(grep -rlE --include='test_*.py' 'jax|xla' test | sort |
  xargs grep -LE '^ *(import|from) (hlokit\.)?torch|"(litert|iree)"')
# This JAX writes ndtr with bit operations, which raising does not read.
"$python" -m pytest --quiet --numprocesses=auto --maxprocesses=4 --dist=loadfile "${tests[@]}" \
  -k 'not gelu_normal_cdf' "$@"
