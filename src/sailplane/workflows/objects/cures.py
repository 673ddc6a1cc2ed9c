"""Parts a condition's message into cause and cure, and supplies the cure where another program's message has none."""

import re

from sailplane.api.objects import Obj, annotations_of, controller_of, dig, is_deleting
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.formats.text import cause_and_cure

FAILED_STATE = (
    r"(?i)reports the state (?P<state>[\w-]*(?:fail|full|degraded|error|incompatible|inaccessible|impaired|stopped"
    r"|suspended|disabled|locked)[\w-]*)"
)
"""Matches the message of a resource whose state in the cloud does not end by waiting."""
_LISTED = re.compile(r"Unsynced resources: .*\n.")
_UNSET = "<no value>"
_EXCERPT = re.compile(r"\n +\d+ \| .*")
# The first pattern that matches gives the cure. A cure can use its named groups.
_CURES = (
    (
        r'pipeline step "(?P<step>[^"]*)" failed: [^\n]*?(?:, line |\.\w+:)(?P<line>\d+): ',
        "Correct line {line} of the step {step} in {composition}. `sailplane render` runs it offline.",
    ),
    (
        r'pipeline step "(?P<step>[^"]*)"',
        "Correct the step {step} in {composition}, or the fields of this object that it reads. "
        "`sailplane render` runs it offline.",
    ),
    (
        r"AccessDenied|not authorized|UnauthorizedOperation|\b403\b",
        "Grant that action to the identity of {config}.",
    ),
    (r"Throttl|Rate exceeded|RequestLimitExceeded", "Wait: it is tried again more slowly."),
    (r"LimitExceeded|[Qq]uota", "Free some of that quota, or have it raised."),
    (
        r"cannot reach|connection refused|no such host|no answer",
        "Check the address in {config}, and the network.",
    ),
    (
        r"^Read-only, because of (?P<source>the flag --read-only)",
        "If that change is wanted, start the controller without --read-only. Otherwise edit the manifest to match.",
    ),
    (
        r"^Read-only, because of (?P<source>[^:]+):",
        "If that change is wanted, remove {source}. Otherwise edit the manifest to match.",
    ),
    (
        FAILED_STATE,
        "Look up in the cloud why the resource is {state}, and mend that there. Waiting does not end this state.",
    ),
    (r"has no service ", "Correct the service's name in spec.package."),
    (
        r"refused its CRD|openAPIV3Schema",
        "Correct that in the schema. `sailplane validate` gives its file and line.",
    ),
    (
        r"(?<!\S)(?P<field>spec\.[^\s:]++): .{0,300}CIDR",
        "Set {field} to an address and the length of its prefix, such as 10.0.0.0/16.{origin}",
    ),
    (
        r"(?<!\S)(?P<field>spec\.[^\s:]++):? .{0,300}(to|must) be one of",
        "Set {field} to one of those values.{origin}",
    ),
    (
        r"(?<!\S)(?P<field>spec\.[^\s:]++): .{0,300}to be in the range \((?P<least>\S+) - (?P<most>[^\s)]+)\)",
        "Set {field} to a value from {least} to {most}.{origin}",
    ),
    (
        r"(?<!\S)(?P<field>spec\.[^\s:]++): .{0,300}invalid JSON",
        "Correct the JSON in {field}: check its commas, quotes and brackets.{origin}",
    ),
    (
        r"(?<!\S)(?P<field>spec\.[^\s:]++): .{0,300}valid network Value, expected (?P<range>[^\s,]+)",
        "Set {field} to the first address of its range, such as {range}.{origin}",
    ),
    (
        r"the required (?P<field>\S+) is not set",
        "Wait, if {field} is still to come. Otherwise set it, or correct that patch in {composition}.",
    ),
    (r"paused is removed", "Remove the annotation crossplane.io/paused."),
    (
        r"^Cannot resolve (?P<field>spec\.[^\s:]+): it selects the labels (?P<labels>.*), "
        r"and there is no such (?P<kind>\w+)",
        "Create what it refers to, or give the {kind} the labels {labels}, or correct {field}.",
    ),
    (r"^Cannot resolve (?P<field>spec\.[^\s:]+)", "Create what it refers to, or correct {field}."),
    (r"^Cannot resolve", "Create what it refers to, or correct the reference."),
    (
        r"Unready resources",
        "Add a last step with function-auto-ready to {composition}: nothing marks these as ready. If it has one, "
        "these have no Ready condition, so mark them as ready in the step that composes them.",
    ),
    (
        r"^Held by (?P<finalizers>.*)\.",
        "Check that the controller of {finalizers} runs. If it is gone for good, take that out of "
        "metadata.finalizers; whatever it was to clean up then stays.",
    ),
)


def explained(message: str, obj: Obj, *, failing: bool) -> tuple[str, str]:
    """The cause and the cure. A program's line stays with the cause, on a line of its own."""
    excerpts = "".join(_EXCERPT.findall(message))
    # Of several resources' errors, each on a line beneath a heading, the first is the most informative.
    if _LISTED.match(message):
        message = "the resource " + message.split("\n")[1]
    cause, cure = cause_and_cure(message)
    if excerpts and cure:
        cause, cure = cause_and_cure(_EXCERPT.sub("", message))
        cause += excerpts
    if _UNSET in cause:
        return (
            cause,
            f"Correct the template's path to that value: {_UNSET} stands for a field that is not set.{_origin(obj)}",
        )
    if not cure:
        return cause, _usual_cure(message, obj, failing)
    if failing and re.match(r"(Set|Correct) spec\.", cure):
        cure = f"{cure.rstrip('.')}.{_origin(obj)}"
    return cause, cure


def _usual_cure(message: str, obj: Obj, failing: bool) -> str:
    spec = dig(obj, "spec", "crossplane") or dig(obj, "spec")
    composition, config = (dig(spec, field, "name") for field in ("compositionRef", "providerConfigRef"))
    known = {
        "origin": _origin(obj),
        "composition": f"the Composition {composition}" if composition else "its pipeline",
        "config": f"the {dig(spec, 'providerConfigRef', 'kind') or 'ProviderConfig'} {config or 'default'}",
    }
    for pattern, cure in _CURES:
        if found := re.search(pattern, message):
            return cure.format_map(known | found.groupdict())
    if not failing:
        return "Wait for it."
    if field := re.search(r"\bspec(?:\.\w+|\[\d+\])+", message):
        return f"Correct {field[0]}.{_origin(obj)}"
    if is_deleting(obj):
        return "Remove what keeps the resource from being deleted. The deletion is tried again by itself."
    kind = f"{obj['kind']}.{obj['apiVersion'].partition('/')[0]}".lower()
    return f"Compare its spec with `sailplane explain {kind}`: the error names no field.{_origin(obj)}"


def _origin(obj: Obj) -> str:
    """An edit of a composed resource would be undone, so this says where its fields come from."""
    name, owner = annotations_of(obj).get(RESOURCE_NAME), controller_of(obj)
    if not (name and owner):
        return ""
    return f" It is the resource {name} of {owner['kind']} {owner['name']}, so edit that object or its Composition."
