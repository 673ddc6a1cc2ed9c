"""A state with every attribute and block filled in, and the smallest manifest that goes with it."""

import json
import re

from sailplane.terraform.catalog.fields import value_to_manifest
from sailplane.terraform.diff.proposal import settable_values
from sailplane.terraform.plugin.values import PluginError, State

REGION = "us-east-1"
_DEEPEST = 4
_POLICY = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}
# The plugin parses these while it plans.
_TEXTS = (
    (r"(^|_)region$", REGION),
    (r"container_definitions$", '[{"name":"a","image":"a"}]'),
    (
        r"(policy|policies|json|document|definition|_body|schema|^item|_pattern)$",
        json.dumps(_POLICY, sort_keys=True, separators=(",", ":")),
    ),
    (r"arns?$|(^|_)role$", "arn:aws:iam::123456789012:role/one"),
    (r"ipv6.*(cidr|block)", "2001:db8::/56"),
    (r"cidr", "10.0.0.0/16"),
    (r"(_at|date|_time|timestamp|_on)$", "2030-01-01T00:00:00Z"),
    (r"version$", "7.0"),
    (r"account(_id)?$", "123456789012"),
)


_ARN, _TIME = "arn:aws:iam::123456789012:role/one", "2030-01-01T00:00:00Z"
_CHOICES = re.compile(r'expected (?P<path>[\w.]+) to be one of \["?(?P<first>[^"\s\]]+)')
_FRAMEWORK_PATH = re.compile(r"(?:Path:|at attribute) (?P<path>.+?)(?: is not a valid|$)", re.MULTILINE)
_FRAMEWORK_CHOICES = re.compile(r"Valid (?:Values|values are): \[(?P<first>[^\s\]]+)")


async def plausible_state(plugin, type_, given):
    """A made-up state. If the plugin rejects a value and names one that it accepts, the state uses that value.

    `given` has values by dotted path, in which "unset" leaves an attribute or a block out.
    """
    block, known = plugin.schemas.resource(type_).block, dict(given)
    while True:
        state = _full_state(block, known, ())
        problems = await plugin.validate(type_, settable_values(state, block))
        try:
            await plugin.plan(type_, State(state), state, settable_values(state, block))
        except PluginError as error:
            problems += error.diagnostics
        learnt = {path: value for path, value in filter(None, map(_lesson, problems)) if path not in known}
        if not learnt:
            return state
        known |= learnt


def _lesson(problem):
    text = str(problem)
    if found := _CHOICES.search(text):
        return re.sub(r"\.\d+", "", found["path"]), found["first"]
    if not (where := _FRAMEWORK_PATH.search(text)):
        return None
    path = re.sub(r"\[Value\(.*?\)\](?=\.|$)|\[\d+\]", "", where["path"])
    choices = _FRAMEWORK_CHOICES.search(text)
    return path, choices["first"] if choices else _ARN if "ARN" in text else _TIME


def _full_state(block, known, at):
    values = {
        name: None if attribute.write_only else _value((*at, name), attribute.type, known)
        for name, attribute in block.attributes.items()
    }
    for name, nested in block.blocks.items():
        is_wanted = name != "timeouts" and known.get(".".join((*at, name))) != "unset"
        if is_wanted and (len(at) < _DEEPEST or nested.min_items):
            inner = _full_state(nested.block, known, (*at, name))
            values[name] = {"list": [inner], "set": [inner], "map": {"key": inner}}.get(nested.nesting, inner)
    return block.complete(values)


def _value(at, type_, known):
    given = known.get(".".join(at))
    if given == "unset":
        return None
    if given is not None and (isinstance(type_, str) or isinstance(given, list | dict)):
        return int(given) if type_ == "number" else given
    if type_ in ("string", "dynamic"):
        return next((text for pattern, text in _TEXTS if re.search(pattern, at[-1])), "one")
    if type_ in ("number", "bool"):
        return 7 if type_ == "number" else True
    if type_[0] == "object":
        return {name: _value((*at, name), member, known) for name, member in type_[1].items()}
    return {"key": _value(at, type_[1], known)} if type_[0] == "map" else [_value(at, type_[1], known)]


def least_manifest(state, fields, block, also=()):
    """Parameters with only the required fields and those in `also`. A list is one value, so it is given whole."""
    manifest = {}
    for name, field in fields.items():
        attribute, nested, value = (
            block.attributes.get(field.terraform),
            block.nested(field.terraform),
            state.get(field.terraform),
        )
        is_required = attribute.required if attribute else nested and nested.min_items
        if not (field.settable and value is not None and (is_required or name in also)):
            continue
        if field.secret:
            manifest[name] = value
        elif nested and field.fields:
            item = value[0] if isinstance(value, list) else value
            whole = field.fields if field.collection else ()
            inner = (
                _whole(item, field.fields, nested.block)
                if whole
                else least_manifest(item, field.fields, nested.block)
            )
            manifest[name] = [inner] if field.collection == "list" else inner
        else:
            manifest[name] = value_to_manifest(value, field, block)
    return manifest


def _whole(state, fields, block):
    manifest = {}
    for name, field in fields.items():
        nested, value = block.nested(field.terraform), state.get(field.terraform)
        if not field.settable or value in (None, []):
            continue
        if nested and field.fields:
            inner = _whole(value[0] if isinstance(value, list) else value, field.fields, nested.block)
            manifest[name] = [inner] if field.collection == "list" else inner
        else:
            manifest[name] = value if field.secret else value_to_manifest(value, field, block)
    return manifest
