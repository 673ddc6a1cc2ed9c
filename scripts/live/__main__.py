"""The command line of `make live`: it asks for confirmation, and cleans up however the run ends."""

import argparse
import secrets
import shlex
import shutil
import signal
import sys
from pathlib import Path
from types import FrameType

from filelock import FileLock, Timeout

from scripts.live.account import Account, LiveError
from scripts.live.cases import RUN_TAG, cases
from scripts.live.record import Record
from scripts.live.report import report
from scripts.live.run import Pace, Run, say

_RUNS = Path(__file__).resolve().parents[2] / ".live"
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    """Derives from BaseException, so that no library's `except Exception` catches it."""


def _interrupt(number: int, _: FrameType | None) -> None:
    _hold_signals()
    raise Interrupted(signal.Signals(number).name)


def _hold_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, lambda *_: say("The cleanup is under way, and takes a few minutes."))


def _is_confirmed(account: Account, name: str) -> bool:
    say(f"The profile {account.profile} leads to the account {account.number} at {account.endpoint},")
    say(f"as {account.caller}. In {account.region}, this will create, edit and delete one of each:\n")
    for case in cases(name):
        say(f"  {case.kind}")
    say(f"\nThey are named {name}, or tagged {RUN_TAG}={name}.")
    say("They hold no data, grant no access, and cost nothing or a fraction of a cent.")
    try:
        return input("Type yes to go ahead: ").strip() == "yes"
    except (EOFError, KeyboardInterrupt):
        return False


def _cleanup_command(runs: Path) -> str:
    return "make live-cleanup" + ("" if runs == _RUNS else f" LIVE_FLAGS={shlex.quote(f'--runs={runs}')}")


def _finish(folder: Path, record: Record, account: Account, run: Run) -> bool:
    """Clean up and write the report. The run's folder stays for as long as something may be left in AWS."""
    _hold_signals()
    is_clean = False
    try:
        is_clean = run.clean_up()
    except LiveError as error:
        record.ending = f"{record.ending} The cleanup failed: {error}".strip()
        say(record.ending)
    path = folder.with_suffix(".md")
    path.write_text(report(record, account.endpoint, run.plane.log(), account.private_values()))
    if is_clean:
        shutil.rmtree(folder)
        say("Nothing of the run is left in the account.")
    else:
        say(f"Resources of {record.name} may be left. Try again with `{_cleanup_command(folder.parent)}`.")
    say(f"The report is {path}. It holds no keys and no account number; read it before you send it in.")
    return is_clean


def _start(profile: str, region: str, runs: Path, pace: Pace) -> int:
    account, name = Account(profile, region), f"{RUN_TAG}-{secrets.token_hex(5)}"
    if not _is_confirmed(account, name):
        say("\nNothing was created.")
        return 1
    folder = runs / name
    folder.mkdir(0o700, parents=True)
    record = Record(name, profile, account.region, account.number)
    run = Run(folder, record, account, pace)
    with FileLock(folder / "lock"):
        record.save(folder)
        say(f"Ctrl-C stops the run and cleans up. If it is killed, `{_cleanup_command(runs)}` does that.")
        try:
            for number in _SIGNALS:
                signal.signal(number, _interrupt)
            run.exercise()
            _hold_signals()
            record.ending = ""
        except Interrupted as interruption:
            record.ending = f"It was interrupted by {interruption}."
            say(f"\n{record.ending} Cleaning up.")
        except LiveError as error:
            record.ending = f"It could not go on: {error}"
            say(record.ending)
        finally:
            is_clean = _finish(folder, record, account, run)
    return 0 if is_clean and record.has_passed else 1


def _resume_cleanup(folder: Path, pace: Pace) -> bool:
    try:
        with FileLock(folder / "lock", timeout=0):
            record = Record.load(folder)
            account = Account(record.profile, record.region)
            if account.number != record.account:
                raise LiveError(
                    f"It used the account {record.account}, but {record.profile} now leads to another."
                )
            say(f"Cleaning up {record.name} in the account {account.number}.")
            return _finish(folder, record, account, Run(folder, record, account, pace))
    except Timeout:
        say(f"{folder.name} is still running, and will clean up by itself.")
        return True
    except LiveError as error:
        say(f"Cannot clean up {folder.name}. {error}")
        return False


def main() -> int:
    parser = argparse.ArgumentParser(prog="make live", description="See docs/live.md.")
    parser.add_argument("--profile", default="")
    parser.add_argument("--region", default="")
    parser.add_argument("--cleanup", action="store_true", help="finish the runs that were killed")
    parser.add_argument("--runs", type=Path, default=_RUNS, help="the folder for runs and their reports")
    parser.add_argument("--poll", type=int, default=20, help="seconds between two reads of a resource")
    parser.add_argument("--patience", type=int, default=600, help="seconds that a step may take")
    options = parser.parse_args()
    if min(options.poll, options.patience) < 1:
        parser.error("--poll and --patience must be at least 1")
    runs, pace = options.runs.absolute(), Pace(options.poll, options.patience)
    unfinished = sorted(path.parent for path in runs.glob("*/run.json"))
    if options.cleanup:
        say(f"Runs to clean up: {len(unfinished)}")
        results = [_resume_cleanup(folder, pace) for folder in unfinished]
        return 0 if all(results) else 1
    if not options.profile:
        parser.error("name a profile of your AWS config, as in `make live PROFILE=sandbox`")
    for folder in unfinished:
        say(f"The earlier run {folder.name} is not finished. `{_cleanup_command(runs)}` cleans it up.")
    try:
        return _start(options.profile, options.region, runs, pace)
    except LiveError as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
