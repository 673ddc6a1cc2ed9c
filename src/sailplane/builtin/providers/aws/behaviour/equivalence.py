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
    """The attributes of `config` to replace, so that only a real difference shows."""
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
    """Compares the documents as sorted JSON, because as Python values `true` would equal 1."""
    try:
        one, other = (msgspec.json.encode(_parsed(each), order="sorted") for each in (wanted, found))
    except TypeError:  # YAML allows keys that JSON does not.
        return bool(_parsed(wanted) == _parsed(found))
    return one == other


def _is_same_key(name: str, wanted: str, found: str) -> bool:
    """A reference to a KMS key resolves to its ID, and most services report its ARN."""
    key_id, arn = sorted((wanted, found), key=len)
    return bool(_KEY_ATTRIBUTE.search(name) and (named := _KEY_ARN.fullmatch(arn)) and named[1] == key_id)


def _parsed(text: str) -> Any:
    try:
        return yaml.load(text)
    except SailplaneError:
        return text
