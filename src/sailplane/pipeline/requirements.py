"""Fetches the resources and schemas that a function requires. A change to one of them requeues the caller."""

from sailplane.api.errors import ApiError, KindNotServed
from sailplane.api.objects import Obj
from sailplane.api.rbac_hints import with_rbac_hint
from sailplane.api.reads import Reader
from sailplane.api.roles import READ
from sailplane.engine.followers import following
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Requirements, Selector


async def fetch_requirements(
    requirements: Requirements, reader: Reader
) -> tuple[dict[str, list[Obj]], dict[str, Obj | None]]:
    """The required objects and schemas. One error lists every unreadable object, so RBAC can be fixed in one go."""
    resources, problems = {}, []
    for name, selector in requirements.resources.items():
        try:
            with following():
                resources[name] = await _matches(selector, reader)
        except KindNotServed as error:
            problems.append(f"it requires {name}, but {error}")
        except ApiError as error:
            problems.append(f"it requires {name}, but {with_rbac_hint(error, READ)}")
    if problems:
        raise SailplaneError("; ".join(problems))
    return resources, {name: await reader.schema(gvk) for name, gvk in requirements.schemas.items()}


async def _matches(selector: Selector, reader: Reader) -> list[Obj]:
    if selector.name is None:
        return await reader.select(selector.gvk, selector.labels, selector.namespace or None)
    found = await reader.get(selector.gvk, selector.name, selector.namespace or "")
    return [found] if found else []
