"""The harness's own pure parts."""

import base64
import json

from tests.faults import invariants
from tests.faults.api_proxy import Write
from tests.faults.manifests import SECRET_MARK
from tests.faults.stories import things_of
from tests.faults.upsets import upsets_of
from tests.faults.weather import STORMY, Weather


def test_a_seed_gives_each_call_the_same_fault_in_any_interleaving():
    def faults(names):
        weather, met = Weather(7, STORMY), {}
        for name in names:
            met.setdefault(name, []).append(weather.draw("aws write", "CreateVpc", name))
        return met

    one, other = ["s1-vpc"] * 30, ["s2-vpc"] * 30
    assert faults(one + other) == faults(other + one) and any(fault for fault, _ in faults(one)["s1-vpc"])
    assert things_of(7) == things_of(7) and upsets_of(7) == upsets_of(7) != upsets_of(8)


def test_each_withdrawal_allows_one_deletion_after_it_and_a_copy_needs_none():
    ids = [f"vpc-0000000{number}" for number in range(4)]
    status = {"message": f"set crossplane.io/external-name to one of {ids}"}
    bodies = ({"annotations": {"crossplane.io/external-name": each}, "status": status} for each in ids[:3])
    recorded = [Write(0, "", json.dumps(body)) for body in bodies]
    deletions = [(at, each, "a") for at, each in zip((1, 3, 5, 6), ids, strict=True)]

    def unwanted(*withdrawals):
        return [
            each[:12]
            for each in invariants.unwanted_deletions({"a"}, {"a": withdrawals}, deletions, recorded)
        ]

    assert unwanted(0, 2, 4) == []
    assert unwanted(0, 2) == unwanted(0, 2, 9) == [ids[2]]


def test_a_secret_is_seen_in_base64_at_any_offset():
    texts = [base64.b64encode(f"{'x' * shift}{SECRET_MARK}-s1-word".encode()).decode() for shift in range(3)]
    assert len(list(invariants.leaks([*texts, "nothing"]))) == 3
