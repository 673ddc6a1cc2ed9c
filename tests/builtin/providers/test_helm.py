import json

import msgspec
import pytest

from sailplane.builtin.providers.helm import external, versions
from sailplane.builtin.providers.helm.cli import document
from sailplane.builtin.providers.helm.numbers import (
    SecretInteger,
    SetInteger,
    for_file,
    is_recorded_as,
    set_flags,
)
from sailplane.builtin.providers.helm.values import Inputs
from tests.support import objects as k
from tests.support.externals import desired
from tests.support.reader import Snapshot

ACCOUNT = 123456789012
INSTALLED = {"name": "app", "version": "1.0.0"}


async def test_the_integers_of_set_go_by_flag_unless_they_are_secret():
    secret = k.make("v1", "Secret", "s", "a", data={"value": "OTg3NjU0MzIx"})
    settings = [
        {"name": r"aws\.account", "value": str(ACCOUNT)},
        {"name": "ports", "value": "{80,web}"},
        {"name": "pin", "valueFrom": {"secretKeyRef": {"name": "s"}}},
        {"name": "later", "value": "1"},
        {"name": "later", "value": "text"},
    ]
    values = await Inputs(Snapshot([secret]), "a").values({"values": {"plain": 7}, "set": settings})
    assert list(set_flags(values)) == [rf"--set=aws\.account={ACCOUNT}", "--set=ports[0]=80"]
    assert json.loads(document(for_file(values))) == {
        "plain": 7,
        "aws.account": ACCOUNT,
        "ports": [80, "web"],
        "pin": "987654321",
        "later": "text",
    }


@pytest.mark.parametrize(
    ("wanted", "found", "is_same"),
    [
        (SetInteger(ACCOUNT), ACCOUNT, True),
        (SetInteger(ACCOUNT), str(ACCOUNT), False),
        (SetInteger(10**17 + 1), 10**17, False),
        (SecretInteger(ACCOUNT), ACCOUNT, True),
        (SecretInteger(ACCOUNT), str(ACCOUNT), True),
        (123456789012345678, 123456789012345680, True),
        (1.0, 1, True),
        (True, 1, False),
        (0, False, False),
        ([1], [1, 2], False),
        ({"a": None}, {}, False),
    ],
)
def test_values_are_compared_with_helms_record(wanted, found, is_same):
    assert is_recorded_as({"x": wanted}, {"x": found}) == is_same


@pytest.mark.parametrize(
    ("chart", "version", "late"),
    [
        ({"name": "app"}, "1.0.0", True),
        ({"name": "team/app"}, "1.0.0", True),
        ({"name": "app", "version": "^1.0"}, "1.0.0", False),
        ({"name": "app", "version": "^2.0"}, "^2.0", False),
        ({"name": "app", "version": "v1.0.0"}, "v1.0.0", False),
        ({"name": "app", "version": "1.1.0"}, "1.1.0", False),
        ({"name": "other"}, "", False),
        ({"name": "app", "digest": "sha256:1"}, "", False),
        ({"url": "oci://charts.example.org/app"}, "1.0.0", False),
        ({"url": "oci://charts.example.org/app:1.1.0"}, "", False),
        ({"url": "https://charts.example.org/app"}, "", False),
    ],
)
def test_a_release_keeps_its_version_while_the_spec_allows_it(chart, version, late):
    assert versions.to_install(chart, INSTALLED) == version
    assert versions.to_install(chart, None) == chart.get("version", "")
    assert versions.late_init(chart, INSTALLED) == ({"chart": {"version": version}} if late else {})


@pytest.mark.parametrize(
    ("takes", "status", "shown"),
    [(True, "deployed", True), (True, "failed", None), (False, "deployed", None)],
)
def test_the_status_says_when_ownership_was_taken(monkeypatch, takes, status, shown):
    monkeypatch.setattr(external, "identities", lambda *_: ("", ""))
    record = msgspec.convert(
        {"version": 1, "info": {"status": status}, "chart": {"metadata": {}}}, external._Record
    )
    wanted = desired("helm.crossplane.io/v1beta1", "Release", "a", takeOwnership=takes)
    state = external.ReleaseExternal(None, None, None)._state(wanted, record, "a", wanted.saved_state)
    assert state.at_provider.get("ownershipTaken") is shown
