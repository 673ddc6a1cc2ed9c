"""The rules for a field, for an author's kind whose update sends the whole spec."""

from typing import ClassVar

import pytest

from sailplane.managed.contract import Desired, SavedState
from sailplane.managed.fields.ignored import places_of
from sailplane.managed.provider import ProviderSettings
from sailplane.sdk import Model, Provider, Resource
from sailplane.sdk.models import schema_of
from sailplane.sdk.providers import implement
from tests.support.providers import managed
from tests.support.reader import Snapshot


class Rule(Model):
    port: int
    open: bool


class Spec(Model):
    size: int
    note: str | None = None
    rules: list[Rule] | None = None
    labels: dict[str, str] | None = None


class Wall(Resource):
    spec: Spec
    standing: ClassVar[list[Spec]] = []

    async def observe(self) -> Spec | None:
        return self.standing[-1]

    async def create(self):
        pass

    async def update(self):
        self.standing.append(self.spec)

    async def delete(self):
        pass


async def updated(found, parameters, *, ignore="", removed=()):
    """Observe `found`, and update it if it differs. Returns the paths that differed, and the resource afterwards."""
    Wall.standing[:] = [found]
    obj = managed("lab.example.org/v1alpha1", "Wall", "a", **parameters)
    ignored = places_of(ignore, schema_of(Spec)) if ignore else []
    desired = Desired(obj, parameters, "a", SavedState(), ignored, removed=removed)
    kind = implement(Provider("lab.example.org", [Wall]), ProviderSettings()).kinds[0]
    async with kind.connector.connect(obj, Snapshot()) as external:
        changes = (await external.observe(desired)).changes
        if changes:
            await external.update(desired)
    return [each.path.removeprefix("spec.forProvider.") for each in changes], Wall.standing[-1]


async def test_an_update_leaves_a_field_that_was_never_set_as_it_is():
    assert await updated(Spec(1, "theirs"), {"size": 2}) == (["size"], Spec(2, "theirs"))


async def test_a_removed_field_is_shown_and_sent_as_none():
    assert await updated(Spec(1, "old"), {"size": 1}, removed=[("note",)]) == (["note"], Spec(1))


@pytest.mark.parametrize("pattern", ["rules[*].port", "rules.port", "r*[0].p*"])
async def test_a_pattern_reaches_into_a_list(pattern):
    found, rules = Spec(1, rules=[Rule(9, True)]), [{"port": 1, "open": True}]
    assert await updated(found, {"size": 1, "rules": rules}, ignore=pattern) == ([], found)
    assert await updated(found, {"size": 2, "rules": rules}, ignore=pattern) == (
        ["size"],
        Spec(2, rules=[Rule(9, True)]),
    )


async def test_a_pattern_keeps_the_keys_that_it_matches():
    found, wanted = Spec(1, labels={"x-a": "1", "x-b": "1"}), {"size": 2, "labels": {"x-a": "2"}}
    assert await updated(found, wanted, ignore="labels[x-*]") == (["size"], Spec(2, labels=found.labels))
