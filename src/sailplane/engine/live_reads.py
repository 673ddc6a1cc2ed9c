"""Checks a cached object against the API server, for decisions that must not rest on a stale cache."""

from collections.abc import Callable

from sailplane.api.errors import Conflict
from sailplane.api.lookups import crd_of
from sailplane.api.objects import CRD, GVK, Obj, Ref, annotations_of, is_deleting, labels_of, name_of, uid_of
from sailplane.engine.contract import ReconcileContext, ReconcileReader


async def reread(ctx: ReconcileReader, obj: Obj) -> Obj | None:
    """The object as the API server has it now. None if it was deleted, even if a new one has its name."""
    ref = Ref.of(obj)
    live = await ctx.get_live(ref.gvk, ref.name, ref.namespace)
    return live if live and uid_of(live) == uid_of(obj) else None


async def live_crd_of(gvk: GVK, reader: ReconcileReader) -> Obj | None:
    """The kind's CRD from the API server, since the cache may show an object's deletion before that of its CRD."""
    cached = await crd_of(gvk, reader)
    return await reader.get_live(CRD, name_of(cached)) if cached else None


async def confirm_spec(ctx: ReconcileContext, obj: Obj) -> None:
    require_same(await reread(ctx, obj), obj, lambda each: (is_deleting(each), each.get("spec")))


async def confirm_manifest(ctx: ReconcileContext, obj: Obj) -> None:
    """Like `confirm_spec`, for an object whose labels and annotations are copied too."""
    require_same(
        await reread(ctx, obj),
        obj,
        lambda each: (is_deleting(each), each.get("spec"), labels_of(each), annotations_of(each)),
    )


def require_same(live: Obj | None, obj: Obj, summary: Callable[[Obj], object]) -> None:
    if live is None or summary(live) != summary(obj):
        raise Conflict(f"{Ref.of(obj)} has changed", code=409)
