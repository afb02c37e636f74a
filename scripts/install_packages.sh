#!/usr/bin/env bash
# Installs the Debian packages of packages.txt that are missing, or says what to install.
set -euo pipefail

mapfile -t wanted < "$(dirname "$0")/packages.txt"
"${PYTHON:-python3}" -c 'import ensurepip, os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' \
  2>/dev/null || wanted+=(python3-venv python3-dev)

own_mlir=false
if [[ -n ${MLIR_DIR:-} ]] || compgen -G "${CONDA_PREFIX:-/nonexistent}/conda-meta/mlir-22*" >/dev/null; then
  own_mlir=true
fi

missing=()
for package in "${wanted[@]}"; do
  $own_mlir && [[ $package =~ mlir|llvm ]] && continue
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
    missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "Installing ${missing[*]}"
if command -v apt-get >/dev/null && "${as_root[@]}" apt-get update -qq &&
  "${as_root[@]}" apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null; then
  exit 0
fi

cat >&2 <<END
Could not install these Debian packages: ${missing[*]}
Install them, or their equivalents on your system. MLIR 22 may also come from conda-forge
(mlir=22 llvmdev=22): activate that environment, or set MLIR_DIR to its lib/cmake/mlir.
END
# With an MLIR of the user's own, the rest may be there under other names; CMake will tell.
$own_mlir
