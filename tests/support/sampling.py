"""Samples of the slower suites. Which items a sample takes depends on the commit, so none is left out for ever."""

import hashlib
import os
import subprocess
from functools import cache
from pathlib import Path


def sample_step():
    """The n of "one in n", from $SAILPLANE_SAMPLE. 1 takes everything."""
    return int(os.environ.get("SAILPLANE_SAMPLE") or 1)


@cache
def current_seed():
    """$SAILPLANE_SEED, or else the hash of HEAD, or else "0" where git knows no HEAD."""
    return os.environ.get("SAILPLANE_SEED") or _head() or "0"


def _head():
    try:
        found = subprocess.run(
            ["git", "rev-parse", "--verify", "HEAD"],
            cwd=Path(__file__).parent,
            capture_output=True,
            text=True,
        )
    except FileNotFoundError:
        return ""
    return found.stdout.strip()[:12]


def choose(seed, purpose, count):
    """A number below `count`. Choices for different purposes are independent, so that every combination occurs."""
    return int.from_bytes(hashlib.sha256(f"{seed} {purpose}".encode()).digest()) % count


def one_in(step, items, seed):
    """Every `step`th item, from an offset that the seed chooses. Fewer than `step` items still give one."""
    return items[choose(seed, "offset", min(step, len(items))) :: step] if items else []


def sampled(items):
    """One in $SAILPLANE_SAMPLE of the items."""
    return list(items) if sample_step() == 1 else one_in(sample_step(), list(items), current_seed())
