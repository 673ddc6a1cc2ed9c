"""Policies, documents and KMS keys that mean the same in different text, which the plugin would report as drift."""

import re
from typing import Any

import msgspec

from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.terraform.plugin.values import Values

# AWS adds this version to a policy that states none.
_ASSUMED_VERSIONS = ("2008-10-17",)
_KEY_ATTRIBUTE = re.compile(r"kms|key_(id|arn)$")
_KEY_ARN = re.compile(r"arn:[\w-]+:kms:[\w-]+:\d+:key/(.+)")


def equivalent_values(config: Values, state: Values) -> Values:
    """New values for the attributes of `config` that differ from `state` only in form, so that they show no drift."""
    changes = {}
    for name, wanted in config.items():
        found = state.get(name)
        if not (isinstance(wanted, str) and isinstance(found, str)) or wanted == found:
            continue
        is_document = name.endswith(("configuration_values", "policy", "policy_document"))
        if (is_document and _is_same_document(wanted, found)) or _is_same_key(name, wanted, found):
            changes[name] = found
        elif name.endswith(("policy", "policy_document")):
            policy, stored = _parsed(wanted), _parsed(found)
            is_versionless = isinstance(policy, dict) and "Version" not in policy
            if is_versionless and isinstance(stored, dict) and stored.get("Version") in _ASSUMED_VERSIONS:
                changes[name] = msgspec.json.encode({"Version": stored["Version"]} | policy).decode()
    return changes


def _is_same_document(wanted: str, found: str) -> bool:
    """Whether two JSON or YAML texts hold the same data. They are compared as JSON, since in Python `True == 1`."""
    try:
        one, other = (msgspec.json.encode(_parsed(each), order="sorted") for each in (wanted, found))
    except TypeError:  # YAML allows keys that JSON does not.
        return bool(_parsed(wanted) == _parsed(found))
    return one == other


def _is_same_key(name: str, wanted: str, found: str) -> bool:
    """Whether these are one KMS key's ID and its ARN. A reference gives the ID, but services report the ARN."""
    key_id, arn = sorted((wanted, found), key=len)
    return bool(_KEY_ATTRIBUTE.search(name) and (named := _KEY_ARN.fullmatch(arn)) and named[1] == key_id)


def _parsed(text: str) -> Any:
    try:
        return yaml.load(text)
    except SailplaneError:
        return text
