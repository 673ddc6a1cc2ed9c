"""Stops XRs that would compose XRs without end."""

from sailplane.api.composites import Composite
from sailplane.api.lookups import controllers_above
from sailplane.api.objects import GVK, Obj, Ref, dig
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError

MAX_DEPTH = 10
_MACHINERY = ("crossplane", "claimRef", "resourceRefs", "writeConnectionSecretToRef")


async def check_nesting(xr: Composite, composition: str, reader: Reader) -> None:
    """Raise if the XR is nested too deeply, or if an XR above it has the same kind, Composition and spec."""
    chain = [xr.obj]
    async for owner in controllers_above(xr.obj, reader.untracked):
        chain.append(owner)
        path = " > ".join(str(Ref.of(each)) for each in reversed(chain))
        is_twin = (
            str(GVK.of(owner)) == str(xr.type.gvk)
            and dig(owner, *xr.type.scope.machinery_path, "compositionRef", "name") == composition
            and _parameters(owner) == _parameters(xr.obj)
        )
        if is_twin:
            raise SailplaneError(
                f"A cycle: in {path}, the last is like the first, so the Composition {composition} would "
                "compose them for ever. Give the inner one another Composition."
            )
        if len(chain) > MAX_DEPTH:
            raise SailplaneError(f"A cycle, or more than {MAX_DEPTH} levels of nesting: {path}.")


def _parameters(xr: Obj) -> Obj:
    spec = xr.get("spec") or {}
    return {
        key: value
        for key, value in spec.items()
        if key not in _MACHINERY and not key.startswith("composition")
    }
