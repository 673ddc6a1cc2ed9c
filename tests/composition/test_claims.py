import pytest

from sailplane.api.objects import annotations_of, controller_reference, name_of
from sailplane.api.safety.destruction import APPROVE_DELETION, token
from sailplane.api.safety.protection import PROTECT, PROTECTED_BY
from sailplane.composition.claims.decide import decide_binding, decide_protection
from sailplane.composition.deletion_guard import refusal_to_delete
from sailplane.errors import SailplaneError
from sailplane.formats.patches import patched
from tests.composition.bench import KINDS, crd, thing
from tests.composition.widgets import GROUP, part, stored, widget
from tests.support.reader import Snapshot

CLAIM = stored(part("Request", name="mine", namespace="team"), "claim-uid")
TYPE = widget().type
EARLIER, LATER = ({"deletionTimestamp": f"2026-01-01T00:00:0{second}Z"} for second in (1, 3))


def bound(name, namespace="team", **metadata):
    ref = {"apiVersion": f"{GROUP}/v1", "kind": "Request", "namespace": namespace, "name": "mine"}
    return stored(part("Widget", name=name, **metadata), name) | {"spec": {"claimRef": ref}}


@pytest.mark.parametrize(
    ("xr", "is_found"), [(bound("old"), True), (bound("old", "other"), False), (bound("old", **LATER), False)]
)
async def test_a_claim_that_is_applied_again_binds_its_old_composite(xr, is_found):
    binding = await decide_binding(CLAIM, TYPE, Snapshot([xr]))
    assert (binding.claim_patch.changes["spec"]["resourceRef"]["name"] == "old") is is_found


async def test_a_claim_changes_only_the_composite_that_it_saw():
    binding = await decide_binding(CLAIM, TYPE, Snapshot([stored(bound("old"), "seen")]))
    assert binding.apply.uid == "seen"


async def test_a_claim_does_not_guess_between_two_old_composites():
    with pytest.raises(SailplaneError, match=r"a, b\. Name one in spec\.resourceRef"):
        await decide_binding(CLAIM, TYPE, Snapshot([bound("a"), bound("b")]))


async def test_a_claim_passes_its_protection_down_and_lifts_it():
    protected = patched(CLAIM, {"metadata": {"annotations": {PROTECT: "true"}}})
    assert annotations_of((await decide_binding(protected, TYPE, Snapshot())).apply.obj) == {
        PROTECTED_BY: "Request team/mine"
    }
    lifted = CLAIM | {"spec": {"resourceRef": {"name": "x"}}}
    marked = {"annotations": {PROTECTED_BY: "Request team/mine"}}
    write = await decide_protection(lifted, TYPE, Snapshot([bound("x", **marked)]))
    assert write.changes == {"metadata": {"annotations": {PROTECTED_BY: None}}}
    assert await decide_protection(lifted, TYPE, Snapshot([bound("x", "other", **marked)])) is None


class Behind(Snapshot):
    """Only the API server knows yet that the CRD is being deleted."""

    def __init__(self, objects, live):
        super().__init__(objects)
        self._live = live

    async def get_live(self, gvk, name, namespace=""):
        assert name == name_of(self._live)
        return self._live


@pytest.mark.parametrize("kind", ["Widget", "Request"])
@pytest.mark.parametrize(
    ("child", "metadata", "reason"),
    [
        (thing("Disk", "d"), LATER, "would destroy Disk d"),
        (thing("Disk", "d"), LATER | {"annotations": {APPROVE_DELETION: "yes"}}, "approves another change"),
        (thing("Network", "d"), LATER | {"annotations": {PROTECT: "true"}}, "protected"),
        (thing("Network", "d"), EARLIER | {"annotations": {PROTECT: "true"}}, "protected"),
        (thing("Network", "d"), LATER | {"labels": {"crossplane.io/in-use": "true"}}, "To approve it"),
        (thing("Disk", "d"), LATER | {"annotations": {APPROVE_DELETION: token("k", "crd-uid")}}, ""),
        (thing("Disk", "d"), LATER | {"finalizers": ["orphan"]}, ""),
        (thing("Disk", "d"), EARLIER, ""),
        (thing("Disk", "d", spec={"deletionPolicy": "Orphan"}), LATER, ""),
        (thing("Network", "d"), LATER, ""),
    ],
)
async def test_a_deleted_crd_takes_no_data_along(kind, child, metadata, reason):
    xr = patched(
        bound("x"),
        {"spec": {"resourceRefs": [{key: child[key] for key in ("apiVersion", "kind")} | {"name": "d"}]}},
    )
    ref = {"apiVersion": xr["apiVersion"], "kind": "Widget", "name": "x"}
    claim = CLAIM | {"spec": {"compositeDeletePolicy": "Background", "resourceRef": ref}}
    child = patched(child, {"metadata": {"ownerReferences": [controller_reference(xr)]}})
    going = patched(crd(kind), {"metadata": {"uid": "crd-uid", "deletionTimestamp": "2026-01-01T00:00:02Z"}})
    obj = patched(xr if kind == "Widget" else claim, {"metadata": metadata})
    refusal = await refusal_to_delete(obj, Behind([*KINDS, xr, claim, child], going))
    assert reason in refusal and bool(refusal) is bool(reason)


async def test_a_claim_cannot_set_what_its_composite_has_composed():
    refs = [{"apiVersion": "v1", "kind": "Secret", "namespace": "other", "name": "theirs"}]
    spec = {
        "size": 1,
        "resourceRefs": refs,
        "crossplane": {"resourceRefs": refs},
        "claimRef": {"name": "other"},
    }
    applied = (await decide_binding(CLAIM | {"spec": spec}, TYPE, Snapshot())).apply.obj["spec"]
    assert set(applied) == {"size", "claimRef"} and applied["claimRef"]["name"] == "mine"
