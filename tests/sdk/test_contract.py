"""The contract test must catch each kind of fault, and pass a provider that has none."""

from itertools import count

import pytest

from sailplane.sdk import Immutable, Model, Provider, Resource, Secret
from sailplane.testing import check_contract
from tests.support import objects as k
from tests.support.providers import HOME, managed

SECRET = k.make("v1", "Secret", "s", HOME, stringData={"key": "correct-horse"})


class Spec(Model):
    size: int
    password: Secret
    zone: Immutable[str] = "a"


class State(Model):
    size: int
    zone: str
    note: str = ""


def check(edit=None, **overrides):
    things, numbers = {}, count()

    class Sound(Resource):
        named_by_user = False
        spec: Spec

        async def observe(self) -> State | None:
            return State(*things[self.name][:2], self.note()) if self.name in things else None

        def note(self):
            return ""

        async def create(self):
            things[name := f"id-{next(numbers)}"] = self.spec.size, self.spec.zone, self.uid
            return name

        async def update(self):
            things[self.name] = self.spec.size, self.spec.zone, self.uid

        async def delete(self):
            del things[self.name]

        async def find(self):
            return next((name for name, each in things.items() if each[2] == self.uid), None)

    ref = {"namespace": HOME, "name": "s", "key": "key"}
    manifest = managed("lab.example.org/v1alpha1", "Thing", "a", size=1, passwordSecretRef=ref)
    provider = Provider("lab.example.org", [type("Thing", (Sound,), overrides)])
    check_contract(provider, manifest, edit=edit or {"size": 2}, objects=[SECRET], timeout=0)
    return things


def test_a_sound_provider_passes_and_leaves_nothing():
    assert check() == {}
    assert check(find=Resource.find) == {}


def fails(self):
    raise ValueError("no luck")


@pytest.mark.parametrize(
    ("overrides", "broken"),
    [
        ({"update": lambda self: None}, r"Idempotence: after update, .* spec.forProvider.size \(1, not 2\)"),
        ({"note": lambda self, ticks=count(): str(next(ticks))}, "Quiet: note changes with every look"),  # noqa: B008
        ({"find": lambda self: None}, "created twice"),
        ({"find": lambda self: "id-9"}, "find gives another resource"),
        ({"delete": lambda self: None}, "still found"),
        ({"create": lambda self: None}, "did not say what the resource is called"),
        ({"note": lambda self: self.spec.password}, "shows a value from a Secret"),
        ({"update": fails}, r"ValueError at test_contract.py:\d+: no luck"),
        ({"update": lambda self: exit(3)}, "SystemExit"),
        ({"edit": {"zone": "b"}}, "needs a replacement"),
    ],
)
def test_a_fault_is_caught(overrides, broken):
    with pytest.raises(AssertionError, match=broken):
        check(**overrides)
