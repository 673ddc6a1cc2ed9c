"""The tables of kinds in docs/gcp-emulator.md are what the tests and the catalog say."""

import re
from pathlib import Path

import pytest

from tests.local.emulator.gcp.kinds import CASES
from tests.support.clouds import GCP
from tests.sweeps.examples import examples

PAGE = (Path(__file__).parents[4] / "docs/gcp-emulator.md").read_text()
ROWS = re.findall(r"^\| `(\w+)` \| (\d+) \|(.*)\|(.*)\|(.*)\|$", PAGE, re.MULTILINE)


def column(index):
    return {(row[0], kind) for row in ROWS for kind in re.findall(r"\w+", row[index])}


COUNTED, SWEPT, UNTESTED = column(2), column(3), column(4)


def test_the_counted_kinds_are_those_that_are_proved():
    assert {(case.service, case.kind) for case in CASES if case.counted} == COUNTED
    assert all(int(row[1]) == len(re.findall(r"\w+", row[2])) for row in ROWS)
    assert f"{len(COUNTED)} kinds are tested in depth, and {len(SWEPT)} more pass the sweep only" in PAGE
    assert len(COUNTED) >= 60


def test_every_other_kind_is_listed_as_untested():
    others = re.findall(
        r"`(\w+)`", PAGE.partition("All kinds of these services are untested")[2].partition("\n\n")[0]
    )
    assert sorted([*others, *(row[0] for row in ROWS)]) == sorted(GCP.catalog.services())
    served = {(row[0], kind.kind) for row in ROWS for kind in GCP.catalog.kinds(row[0])}
    assert sorted([*COUNTED, *SWEPT, *UNTESTED]) == sorted(served)


@pytest.mark.sweep
def test_the_swept_kinds_are_those_of_the_examples_that_run():
    """Without SAILPLANE_UPJET_GCP, the services whose examples are only in that checkout are left out."""
    running = [example for example in examples(GCP) if example.is_runnable]
    kinds = {(obj["apiVersion"].partition(".")[0], obj["kind"]) for each in running for obj in each.objects}
    services = {service for service, _ in kinds}
    assert kinds == {(service, kind) for service, kind in COUNTED | SWEPT if service in services}
