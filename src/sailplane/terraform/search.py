"""Looking for the resource of a create whose answer was lost."""

from contextlib import suppress
from dataclasses import replace

from sailplane.api.objects import Obj
from sailplane.managed.contract import Desired, Memory, Search
from sailplane.terraform.lookup import Lookup
from sailplane.terraform.naming import needs_name
from sailplane.terraform.values import Refused, Values


async def search(lookup: Lookup, desired: Desired, config: Values) -> Search:
    template = lookup.row.naming.import_id
    if template and not needs_name(template) and (import_id := await lookup.import_id(config, "")):
        # The spec decides the ID, so a second create could only fail or meet the first. That makes it safe
        # to go on even after a refusal, which is how some importers say that nothing is there.
        with suppress(Refused):
            if found := await lookup.by_import_id(import_id, config):
                return Search(await lookup.external_name(found.values, ""))
        return Search(is_conclusive=True)
    marked = await lookup.cloud.find_marked(desired, config)
    # The resource that this object had before still shows for a while after it has vanished.
    hits = [hit for hit in marked.hits if desired.external_name not in hit]
    names = [name for hit in hits if (name := await _confirm(lookup, desired, config, hit))]
    if len(names) == 1:
        return Search(names[0])
    if hits:
        return Search(doubt=f"the cloud shows its mark on {', '.join(names or (hit[0] for hit in hits))}")
    return Search(doubt=marked.doubt, is_conclusive=not marked.doubt)


async def _confirm(lookup: Lookup, desired: Desired, config: Values, spellings: list[str]) -> str:
    unseen: Obj = desired.obj | {"status": {}}
    name = ""
    for spelling in spellings:
        with suppress(Refused):
            found = await lookup.find(
                replace(desired, obj=unseen, external_name=spelling, memory=Memory()), config
            )
            if found and lookup.cloud.is_marked(desired, found.values):
                name = await lookup.external_name(found.values, spelling) or spelling
                # Some importers take an ARN for the ID, and keep it. A create would have given the bare ID.
                ids = [value for key, value in found.values.items() if key.endswith("_id")]
                if name == spellings[-1] or spellings[-1] not in ids:
                    break
    return name
