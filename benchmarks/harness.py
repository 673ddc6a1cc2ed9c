"""A throwaway control plane, driven through the command line, and the table that results go into."""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
MB = 1_000_000


@dataclass(frozen=True)
class Plane:
    folder: Path

    def sailplane(self, *arguments: str | Path, stdin: str | None = None) -> str:
        return _run([sys.executable, "-m", "sailplane", *arguments, "--dir", self.folder], stdin)

    def objects(self, kinds: str) -> list[dict[str, Any]]:
        script = f'{self.sailplane("env")}\nkubectl get "$1" -A -o json'
        items: list[dict[str, Any]] = json.loads(_run(["sh", "-c", script, "sh", kinds]))["items"]
        return items

    def emulator(self) -> str:
        return (
            next(line for line in self.sailplane("env").splitlines() if "AWS_ENDPOINT_URL" in line)
            .partition("=")[2]
            .strip("'")
        )

    def process(self, component: str) -> psutil.Process:
        components = json.loads(self.sailplane("status", "-o", "json"))["components"]
        return psutil.Process(next(entry["pid"] for entry in components if entry["name"] == component))

    def plugins(self) -> list[psutil.Process]:
        children = self.process("controller").children(recursive=True)
        return [child for child in children if child.name().startswith("terraform-prov")]


@contextmanager
def throwaway_plane() -> Iterator[Plane]:
    with tempfile.TemporaryDirectory(prefix="sailplane-bench-") as folder:
        plane = Plane(Path(folder))
        try:
            yield plane
        finally:
            plane.sailplane("down")


def anonymous_memory(process: psutil.Process) -> int:
    """Resident bytes less mapped files, which the kernel can drop. The AWS plugin's file is over a gigabyte."""
    memory = process.memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def report(title: str, runs: Sequence[Mapping[str, float]]) -> None:
    print(f"\n{title}\n\n| | Median of {len(runs)} | Range |\n|---|---|---|")
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"| {name} | {statistics.median(values):.3g} | {min(values):.3g} to {max(values):.3g} |")


def _run(command: Sequence[str | Path], stdin: str | None = None) -> str:
    finished = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if finished.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{finished.stderr[-4000:]}")
    return finished.stdout
