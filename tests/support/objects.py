"""Reading and changing objects on a test plane."""

from contextlib import suppress

from sailplane.api.conditions import find_condition
from sailplane.api.errors import Conflict, KindNotServed, NotFound
from sailplane.api.objects import GVK, Ref, annotations_of, dig
from sailplane.formats.yaml import read_documents
from tests.support.waiting import eventually


def documents(*paths):
    return [each.value for path in paths for each in read_documents(path.read_bytes(), str(path))]


def make(api_version, kind, name, namespace="", *, labels=None, annotations=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {k: v for k, v in metadata.items() if v},
        **fields,
    }


def external_name(obj):
    return annotations_of(obj).get("crossplane.io/external-name")


async def apply(kube, *objects):
    """Each is retried until its kind is served."""

    async def attempt(obj):
        with suppress(Conflict):  # Two first applies of one object can race for its creation.
            return await kube.apply(obj, "test")

    applied = [await eventually(lambda obj=obj: attempt(obj)) for obj in objects]
    return applied[0] if len(applied) == 1 else applied


async def read(kube, obj):
    ref = obj if isinstance(obj, Ref) else Ref.of(obj)
    return await kube.get(ref.gvk, ref.name, ref.namespace)


async def patch(kube, obj, subresource="", **changes):
    ref = obj if isinstance(obj, Ref) else Ref.of(obj)
    return await kube.patch(ref.gvk, ref.name, ref.namespace, changes, "test-patch", subresource)


async def delete(kube, *objects, propagation="Background"):
    for ref in map(Ref.of, objects):
        await kube.delete(ref.gvk, ref.name, ref.namespace, propagation=propagation)


async def holds(kube, obj, test, timeout=120, interval=0.1):
    """The object, once `test` is true of it."""

    async def check():
        live = await read(kube, obj)
        assert test(live), {"spec": live.get("spec"), "status": live.get("status")}
        return live

    return await eventually(check, timeout, interval)


async def condition(kube, obj, type_, status="True", containing="", timeout=120):
    """The object, once it has this condition for its generation."""

    def test(live):
        found = find_condition(live, type_) or {}
        current = found.get("observedGeneration") in (None, dig(live, "metadata", "generation"))
        return current and found.get("status") == status and containing in found.get("message", "")

    return await holds(kube, obj, test, timeout)


async def ready(kube, obj, timeout=180):
    await condition(kube, obj, "Ready", timeout=timeout)
    return await condition(kube, obj, "Synced", timeout=timeout)


def message(obj, type_):
    return dig(find_condition(obj, type_), "message") or ""


async def gone(kube, *objects, timeout=120):
    async def check():
        for obj in objects:
            try:
                live = await read(kube, obj)
            except (NotFound, KindNotServed):
                continue
            raise AssertionError(f"{Ref.of(live)} is still there: {live.get('status')}")
        return True

    await eventually(check, timeout)


async def events(kube, obj):
    selector = f"involvedObject.uid={obj['metadata']['uid']}"
    return (await kube.list(GVK("", "v1", "Event"), field_selector=selector)).items
