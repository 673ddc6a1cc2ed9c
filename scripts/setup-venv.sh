#!/bin/sh
# Make .venv hold exactly the locked dependencies and this checkout, with whatever Python tools are at hand.
set -eu
cd "$(dirname "$0")/.."

find_python() {
    for candidate in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11}; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    echo "Sailplane needs Python 3.11 or later. Install it, or name it in PYTHON." >&2
    return 1
}

# uv installs the rest many times faster than pip. Its own pin and hashes come from the same lock file.
install_uv() {
    awk '/^[a-z]/ { wanted = /^uv==/ } wanted' requirements.txt >.venv/uv.txt
    if .venv/bin/python -m ensurepip >/dev/null 2>&1; then
        .venv/bin/python -m pip install -q --disable-pip-version-check --require-hashes -r .venv/uv.txt
    elif "$1" -m pip --version >/dev/null 2>&1; then
        "$1" -m pip --python .venv/bin/python install -q --require-hashes -r .venv/uv.txt
    else
        echo "This Python has no pip. Install uv, or the venv module (python3-venv on Debian)." >&2
        return 1
    fi
}

echo "Setting up .venv" >&2
if [ -x .venv/bin/uv ]; then
    uv=.venv/bin/uv
elif uv=$(command -v uv); then
    "$uv" venv -q --allow-existing --python "${PYTHON:->=3.11}" .venv
else
    python=$(find_python)
    "$python" -m venv --without-pip .venv
    install_uv "$python"
    uv=.venv/bin/uv
fi
"$uv" pip sync -q --compile-bytecode --python .venv/bin/python --require-hashes requirements.txt
.venv/bin/uv pip install -q --python .venv/bin/python --no-deps --no-build-isolation -e .
# As an ordinary installation does, for shells that forbid Python to keep its bytecode.
.venv/bin/python -m compileall -q src
