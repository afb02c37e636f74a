#!/usr/bin/env bash
# Runs every linter over the whole tree, after a build.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() { git ls-files --cached --others --exclude-standard "$@"; }

sources '*.h' '*.cpp' | xargs clang-format-22 --dry-run --Werror
ruff format --check --quiet
ruff check --quiet
mypy
python scripts/check_layers.py
sources '*.cpp' | xargs python scripts/tidy.py
