"""A throwaway control plane, and the table that results go into."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.plane import Plane

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
MB = 1_000_000
RUNS = int(os.environ.get("SAILPLANE_BENCH_RUNS") or 3)
"""How often to repeat the benchmarks that take minutes a run."""


@contextmanager
def throwaway_plane() -> Iterator[Plane]:
    with tempfile.TemporaryDirectory(prefix="sailplane-bench-") as folder:
        plane = Plane(Path(folder, "plane"))
        try:
            yield plane
        finally:
            plane.down()


def timed(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def with_children(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    return sum(each.cpu_times().user + each.cpu_times().system for each in processes)


def anonymous_memory(process: psutil.Process) -> int:
    """Resident bytes less mapped files, which the kernel can drop. The AWS plugin's file is over a gigabyte."""
    memory = process.memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def report(title: str, runs: Sequence[Mapping[str, float]]) -> None:
    print(f"\n{title}\n\n| | Median of {len(runs)} | Range |\n|---|---|---|")
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(
            f"| {name} | {statistics.median(values):.3g} | {min(values):.3g} to {max(values):.3g} |",
            flush=True,
        )
