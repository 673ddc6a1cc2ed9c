#!/bin/sh
# Make .venv hold exactly the locked dependencies and this checkout, with whatever Python tools are at hand.
set -eu
cd "$(dirname "$0")/.."

# The same range as requires-python in pyproject.toml.
versions='>=3.11,<3.15'

# The dependencies have wheels only for CPython with its global lock.
fits() {
    "$1" -c 'import sys, sysconfig
sys.exit(not ((3, 11) <= sys.version_info < (3, 15) and sys.implementation.name == "cpython"
              and not sysconfig.get_config_var("Py_GIL_DISABLED")))' 2>/dev/null
}

find_python() {
    if [ -n "${PYTHON:-}" ]; then set -- "$PYTHON"; else set -- python3 python3.14 python3.13 python3.12 python3.11; fi
    for candidate; do
        if fits "$candidate"; then
            echo "$candidate"
            return
        fi
    done
    return 1
}

# This stops on a machine that cannot run Sailplane, before anything is downloaded.
check_machine() {
    for candidate in .venv/bin/python "${PYTHON:-python3}" python3 python3.14 python3.13 python3.12 python3.11 python; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 7))' 2>/dev/null; then
            "$candidate" -I src/sailplane/programs/platforms.py "$@"
            return
        fi
    done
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

if [ "${1:-}" = --check-control-plane ]; then
    # Users may bring their own servers, which `sailplane up` looks for.
    [ -n "${SAILPLANE_PROGRAMS_DIR:-}" ] || check_machine --control-plane
    exit
fi
check_machine

if [ -x .venv/bin/uv ] && fits .venv/bin/python; then
    uv=.venv/bin/uv
elif python=$(find_python); then
    fits .venv/bin/python || rm -rf .venv
    if uv=$(command -v uv); then
        "$uv" venv -q --allow-existing --python "$python" .venv
    else
        "$python" -m venv --without-pip .venv
        install_uv "$python"
        uv=.venv/bin/uv
    fi
elif [ -z "${PYTHON:-}" ] && uv=$(command -v uv); then
    fits .venv/bin/python || rm -rf .venv
    "$uv" venv -q --allow-existing --python "cpython$versions" .venv
else
    echo "error: Sailplane needs CPython 3.11 to 3.14, and ${PYTHON:-the python3 on the PATH} is not one of those." \
        "Install one, and name it in PYTHON if it is not on the PATH. Or install uv, which downloads one." >&2
    exit 1
fi
echo "Setting up .venv" >&2
"$uv" pip sync -q --compile-bytecode --python .venv/bin/python --require-hashes requirements.txt
.venv/bin/uv pip install -q --python .venv/bin/python --no-deps --no-build-isolation -e .
# As an ordinary installation does, for shells that forbid Python to keep its bytecode.
.venv/bin/python -m compileall -q src
