"""Looking for the resource of a create whose answer was lost."""

from contextlib import suppress

from sailplane.managed.contract import Desired, Search
from sailplane.terraform.finding.lookup import Lookup
from sailplane.terraform.finding.occupants import find_occupant, is_determined_by_spec
from sailplane.terraform.plugin.values import PluginError, State, Values


async def search(lookup: Lookup, desired: Desired, config: Values) -> Search:
    if await is_determined_by_spec(lookup, config):
        # A second create would fail or return the same resource, so it is safe to create again if none is found.
        found = await find_occupant(lookup, desired, config)
        return Search(found[0]) if found else Search(is_conclusive=True)
    search_result = await lookup.cloud.find_tagged(desired, config)
    # The search index still lists the object's previous resource for a while after it was deleted.
    hits = [hit for hit in search_result.hits if desired.external_name not in hit]
    names = [name for hit in hits if (name := await _confirm(lookup, desired, config, hit))]
    if len(names) == 1:
        return Search(names[0])
    if names:
        return Search(doubt=f"the cloud shows its mark on {', '.join(names)}")
    if hits:
        # This does not prove absence: a read also finds nothing if the search returns another kind of ID.
        listed = ", ".join(hit[0] for hit in hits)
        return Search(doubt=f"the cloud shows its mark on {listed}, which has gone or cannot be read")
    return Search(doubt=search_result.doubt, is_conclusive=not search_result.doubt)


async def _confirm(lookup: Lookup, desired: Desired, config: Values, spellings: list[str]) -> str:
    with suppress(PluginError):
        if found := await read_tagged(lookup, desired, config, spellings):
            return found[0]
    return ""


async def read_tagged(
    lookup: Lookup, desired: Desired, config: Values, spellings: list[str]
) -> tuple[str, State] | None:
    """Read one hit of the tag search, trying each of its possible external names in `spellings`.

    Return its name and state if the object owns it. Raise if errors leave that unknown.
    """
    result, refusals = None, []
    for spelling in spellings:
        try:
            found = await lookup.find_by_name(desired, spelling, config)
        except PluginError as error:
            refusals.append(error)
            continue
        if found and lookup.cloud.is_owned(desired, found.values):
            result = await lookup.external_name(found.values, spelling) or spelling, found
            break
    # Some importers always refuse one of the spellings. Only an outage, a denial or a refusal of all is an error.
    inconclusive = [each for each in refusals if lookup.cloud.errors.is_inconclusive(str(each))]
    if result is None and (inconclusive or len(refusals) == len(spellings)):
        raise (inconclusive or refusals)[-1]
    return result
