"""function-sequencer: it holds a resource back until those before it are ready, and can order deletion too."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import pairwise, product
from typing import Any

from sailplane.api.objects import GVK, Obj, name_of, namespace_of
from sailplane.builtin.functions.cel import evaluate_on_request
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import Section, input_of, with_warnings
from sailplane.errors import SailplaneError
from sailplane.formats.regexes import compile_regex
from sailplane.pipeline.contract import Item, Request, Response, Severity, State, StepResult

_SETTINGS = ("enableDeletionSequencing", "replayDeletion", "usageVersion", "resetCompositeReadiness")
_USAGE_GROUPS = {"v1": "apiextensions.crossplane.io", "v2": "protection.crossplane.io"}
_LONGEST_NAME = 63


@dataclass(frozen=True, slots=True)
class _Pattern:
    text: str
    regex: Any

    def among(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.regex.search(name)]


async def run(request: Request, host: Host) -> Response:
    root = input_of(request, "rules", "cacheTTL", *_SETTINGS, ignores_unknown=host.is_before("0.4.0"))
    observed, desired = request.observed.resources, dict(request.desired.resources)
    usages: dict[str, Item] = {}
    messages: list[str] = []
    for rule in root.sections("rules"):
        rule.allow("sequence", "condition", "createOnly", "deleteOnly")
        create_only, delete_only = rule.get("createOnly", bool, False), rule.get("deleteOnly", bool, False)
        if create_only and delete_only:
            raise rule.error("deleteOnly", "excludes createOnly. Set one of them")
        sequence = [_pattern(text, rule) for text in rule.texts("sequence")]
        if root.get("enableDeletionSequencing", bool, False) and not create_only:
            usages |= _usages(sequence, observed, desired, root)
        condition = rule.get("condition", str, "")
        if condition and not await evaluate_on_request(condition, request, host):
            names = ", ".join(each.text for each in sequence)
            messages.append(f"The sequence {names} is skipped, since `{condition}` is false.")
        elif not delete_only:
            messages += _hold_back(sequence, observed, desired)
    composite = request.desired.composite
    if len(desired) < len(request.desired.resources) and root.get("resetCompositeReadiness", bool, False):
        composite = replace(composite, ready=False)
    results = [StepResult(Severity.NORMAL, message) for message in messages]
    state, ttl = State(composite, desired | usages), root.duration("cacheTTL")
    return with_warnings(Response(state, request.context, results, ttl=ttl), root.warnings)


def _pattern(text: str, rule: Section) -> _Pattern:
    try:
        return _Pattern(text, compile_regex(text if text[:1] == "^" or text[-1:] == "$" else f"^{text}$"))
    except SailplaneError as error:
        raise rule.error("sequence", f"holds {text!r}, which is {error}") from None


def _hold_back(
    sequence: list[_Pattern], observed: dict[str, Item], desired: dict[str, Item]
) -> Iterator[str]:
    """Remove from `desired` the resources that must wait, and yield the reasons. Existing resources always stay."""
    for index, pattern in enumerate(sequence):
        for earlier in () if pattern.text in observed else sequence[:index]:
            awaited = earlier.among(desired)
            ready = sum(bool(desired[name].ready) for name in awaited)
            if awaited and ready == len(awaited):
                continue
            for name in pattern.among(desired.keys() - observed.keys()):
                del desired[name]
            state = f"of which {ready} of {len(awaited)} are ready" if awaited else "which is not desired yet"
            yield f'"{pattern.text}" waits for "{earlier.text}", {state}.'
            break


def _usages(
    sequence: list[_Pattern], observed: dict[str, Item], desired: dict[str, Item], root: Section
) -> dict[str, Item]:
    group = _USAGE_GROUPS[root.choice_or("usageVersion", _USAGE_GROUPS, "v2")]
    replays = root.get("replayDeletion", bool, False)
    users = [name for name, item in observed.items() if not _is_usage(item.resource, group)]
    return {
        f"{by}-{of}-usage": Item(
            _usage(observed[of].resource, observed[by].resource, group, replays), ready=True
        )
        for earlier, later in pairwise(sequence)
        for by, of in product(later.among(users), earlier.among(name for name in desired if name in observed))
    }


def _is_usage(obj: Obj, group: str) -> bool:
    return GVK.of(obj).group == group and obj["kind"] in ("Usage", "ClusterUsage")


def _usage(of: Obj, by: Obj, group: str, replays: bool) -> Obj:
    is_old = group == _USAGE_GROUPS["v1"]
    namespace = "" if is_old else namespace_of(of)
    ends = {
        side: {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "resourceRef": {"name": name_of(obj)}}
        for side, obj in (("by", by), ("of", of))
    }
    return {
        "apiVersion": f"{group}/v1beta1",
        "kind": "Usage" if is_old or namespace else "ClusterUsage",
        "metadata": {"name": _usage_name(of, by)} | ({"namespace": namespace} if namespace else {}),
        "spec": ends | {"reason": "dependency", "replayDeletion": replays},
    }


def _usage_name(of: Obj, by: Obj) -> str:
    """The name that upstream gives the Usage, so that a Usage that Crossplane created is kept and not replaced."""
    stem = f"{by['kind']}-{name_of(by)}-{of['kind']}-{name_of(of)}".lower()
    suffix = f"-{sha256(stem.encode()).hexdigest()[:6]}-dependency"
    return stem[: _LONGEST_NAME - len(suffix)].removesuffix("-") + suffix
