"""How an SDK kind tells the managed reconciler whether a resource holds data, and who owns it."""

from sailplane.api.safety.data import categories_of, kind_holds_data
from sailplane.managed.contract import Desired, SavedState
from sailplane.managed.provider import ProviderSettings
from sailplane.sdk import Model, Provider, Resource
from sailplane.sdk.providers import implement
from tests.support import objects as k
from tests.support.providers import managed
from tests.support.reader import Snapshot

GROUP = "lab.example.org/v1alpha1"


class Spec(Model):
    word: str


class Thing(Resource):
    named_by_user = False
    spec: Spec

    async def observe(self) -> Spec | None:
        self.connection_details["password"] = "theirs"
        return Spec("taken") if self.name == "id-1" else None

    async def find(self):
        return {"taken": "id-1", "stale": "id-0"}.get(self.spec.word)

    async def create(self):
        return "id-2"

    async def delete(self):
        pass


def provider(**overrides):
    return implement(Provider("lab.example.org", [type("Thing", (Thing,), overrides)]), ProviderSettings())


async def before_a_create(word, config="default", **overrides):
    obj = managed(GROUP, "Thing", "a", config=config, word=word)
    wanted, reader = (
        Desired(obj, {"word": word}, "", SavedState()),
        Snapshot([k.make(GROUP, "ProviderConfig", config)]),
    )
    async with provider(**overrides).kinds[0].connector.connect(obj, reader) as external:
        return await external.occupant(wanted), await external.create(wanted)


def test_a_kind_holds_data_unless_its_author_says_otherwise():
    for overrides, expected in (
        ({}, (True, False)),
        ({"holds_data": False, "always_exists": True}, (False, True)),
    ):
        made = provider(**overrides)
        assert {(kind.holds_data, kind.always_exists) for kind in made.kinds} == {expected}
        assert {kind_holds_data(crd) for crd in made.crds if "managed" in categories_of(crd)} == {expected[0]}


async def test_what_find_gives_before_a_create_is_an_occupant():
    assert (await before_a_create("taken"))[0].external_name == "id-1"
    assert (await before_a_create("free"))[0] is None
    assert (await before_a_create("taken", find=Resource.find))[0] is None
    occupant, made = await before_a_create("stale")
    assert (occupant, made.connection_details) == (None, {})


async def test_two_configs_of_one_service_lead_to_one_identity():
    stored, _ = await before_a_create("taken")
    first, _ = await before_a_create("taken", service_id="one")
    second, _ = await before_a_create("taken", "another", service_id="one")
    elsewhere, _ = await before_a_create("taken", service_id="two")
    assert first.identity == second.identity != elsewhere.identity
    assert (first.former_identity, stored.former_identity) == (stored.identity, "")


async def test_the_id_field_tells_a_successor():
    for id_field, seen, expected in (
        ("word", "earlier", True),
        ("word", "taken", False),
        ("word", None, False),
        ("", "earlier", False),
    ):
        obj = managed(GROUP, "Thing", "a", word="a") | {"status": {"atProvider": {"word": seen}}}
        async with provider(id_field=id_field).kinds[0].connector.connect(obj, Snapshot()) as external:
            found = await external.observe(Desired(obj, {"word": "a"}, "id-1", SavedState()))
        assert found.is_successor == expected
