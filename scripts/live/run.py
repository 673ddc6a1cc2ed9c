"""The steps of a run. If a kind fails a step, the failure is recorded and the other kinds go on."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError

from sailplane.api.conditions import find_condition
from sailplane.api.objects import dig
from scripts.live.account import Account
from scripts.live.cases import Case, Fields, cases
from scripts.live.plane import Obj, Plane
from scripts.live.record import Record, Step

_QUIET_POLLS = 3
_WRITES = ("create", "update", "delete")

Check = Callable[[Case, Obj | None], str]
"""Says what is still wrong with a kind, given its object."""


def say(text: str) -> None:
    with contextlib.suppress(OSError):  # The cleanup goes on when the terminal has been closed.
        print(text, flush=True)


@dataclass(frozen=True)
class Pace:
    poll_seconds: int
    patience_seconds: int


class Run:
    def __init__(self, folder: Path, record: Record, account: Account, pace: Pace) -> None:
        self.plane = Plane(folder / "plane", record.profile, pace.poll_seconds)
        self._folder, self._record, self._account, self._pace = folder, record, account, pace
        self._cases = cases(record.name)

    def exercise(self) -> None:
        say("Starting a control plane. The first time, this downloads Kubernetes and the AWS plugin.")
        self.plane.up()
        self.plane.install_provider()
        self._record.has_applied = True
        self._record.save(self._folder)

        self._apply("create")
        created = self._step("create", self._cases, lambda case, obj: self._differs(case, obj, {}))
        self._quiet("quiet", created, self.plane.cloud_calls())

        self._apply("edit", edited=True)
        editing = [case for case in created if case.edit]
        self._step("edit", editing, lambda case, obj: self._differs(case, obj, case.edit))

        self._apply("remove", edited=True, removed=True)
        removing = [case for case in created if case.reset]
        self._step("remove", removing, lambda case, obj: self._differs(case, obj, case.edit | case.reset))

        say("restart ...")
        self.plane.down()
        self.plane.up()
        self._quiet("quiet after a restart", created, Counter())

    def clean_up(self) -> bool:
        """Delete all that the run has made, and stop its control plane. Returns whether AWS shows nothing of it."""
        try:
            if not self._record.has_applied:
                return True
            say("delete ...")
            self.plane.ensure_up()
            if objects := self.plane.managed():
                self.plane.delete(
                    [case.manifest(self._record.name, "") for case in self._cases if case.kind in objects]
                )
            return self._step("delete", self._cases, self._remains) == self._cases
        finally:
            self.plane.down()

    def _apply(self, step: str, **stage: bool) -> None:
        say(f"{step} ...")
        self.plane.apply(
            [case.manifest(self._record.name, self._record.region, **stage) for case in self._cases]
        )

    def _step(
        self, name: str, among: list[Case], check: Check, verdict: Callable[[Case], str] | None = None
    ) -> list[Case]:
        """Wait until `check` finds nothing wrong with any kind, or time runs out. Returns the cases that passed."""
        start, problems = time.monotonic(), {case.kind: "not checked" for case in among}
        while True:
            objects = self.plane.managed()
            for case in [case for case in among if problems[case.kind]]:
                try:
                    problems[case.kind] = check(case, objects.get(case.kind))
                except (BotoCoreError, ClientError) as error:
                    problems[case.kind] = f"cannot ask AWS: {error}"
            if not any(problems.values()) or time.monotonic() > start + self._pace.patience_seconds:
                break
            time.sleep(3)
        if verdict:
            problems = {case.kind: verdict(case) or problems[case.kind] for case in among}
        self._record.steps.append(Step(name, round(time.monotonic() - start), problems))
        self._record.save(self._folder)
        passed = [case for case in among if not problems[case.kind]]
        say(f"  {name}: {len(passed)} of {len(among)} kinds passed")
        for kind in filter(problems.get, problems):
            say(f"    {kind}: {problems[kind]}")
        return passed

    def _differs(self, case: Case, obj: Obj | None, wanted: Fields) -> str:
        if problem := _unsettled(obj):
            return problem
        found = case.look(self._account, self._record.name)
        if found is None:
            return "the object is Ready, but AWS does not have the resource"
        wrong = [path for path, value in wanted.items() if found.get(path) != value]
        return "; ".join(f"AWS has {path} = {found.get(path)!r}, not {wanted[path]!r}" for path in wrong)

    def _quiet(self, name: str, among: list[Case], before: Counter[tuple[str, str]]) -> None:
        say(f"{name} ...")

        def unobserved(case: Case, obj: Obj | None) -> str:
            polls = (self.plane.cloud_calls() - before)[case.kind, "read"]
            return _unsettled(obj) if polls >= _QUIET_POLLS else f"AWS was read only {polls} times"

        def writes(case: Case) -> str:
            since = self.plane.cloud_calls() - before
            sent = [f"{since[case.kind, verb]} x {verb}" for verb in _WRITES if since[case.kind, verb]]
            return f"nothing had changed, yet Sailplane sent {', '.join(sent)}" if sent else ""

        self._step(name, among, unobserved, writes)

    def _remains(self, case: Case, obj: Obj | None) -> str:
        if obj:
            return f"the object is still there. {_unsettled(obj)}"
        if case.look(self._account, self._record.name) is not None:
            return "the object has gone, but AWS still has the resource"
        return ""


def _unsettled(obj: Obj | None) -> str:
    if obj is None:
        return "the object does not exist"
    for name in ("Synced", "Ready"):
        condition = find_condition(obj, name) or {}
        if condition.get("status") != "True":
            return f"not {name}: {condition.get('message') or condition.get('reason') or 'no status yet'}"
    is_current = dig(obj, "status", "observedGeneration") == dig(obj, "metadata", "generation")
    return "" if is_current else "the status is of an earlier spec"
