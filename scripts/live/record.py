"""What a run has done so far. It is on disk, so that another process can clean up after a kill."""

from pathlib import Path

import msgspec

from sailplane.programs.folders import write_private


class Step(msgspec.Struct):
    name: str
    seconds: int
    problems: dict[str, str]
    """For each kind that took part, what went wrong, or "" if nothing did."""


class Record(msgspec.Struct):
    name: str
    profile: str
    region: str
    account: str
    has_applied: bool = False
    steps: list[Step] = []
    ending: str = "It was killed."
    """Why the run ended early; empty once it has taken all its steps."""

    @classmethod
    def load(cls, folder: Path) -> "Record":
        return msgspec.json.decode((folder / "run.json").read_bytes(), type=cls)

    def save(self, folder: Path) -> None:
        write_private(folder / "run.json", msgspec.json.encode(self))

    @property
    def has_passed(self) -> bool:
        return not self.ending and not any(any(step.problems.values()) for step in self.steps)
