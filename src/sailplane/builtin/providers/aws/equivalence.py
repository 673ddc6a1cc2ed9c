"""Documents that mean the same although their text differs, where the plugin does not see that."""

from typing import Any

import msgspec

from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.terraform.values import Values

# What AWS assumes, and then reports, for a policy that states no version.
_ASSUMED_VERSIONS = ("2008-10-17",)


def respelled(config: Values, state: Values) -> Values:
    """The attributes of `config` to replace, so that only a real difference shows."""
    changes = {}
    for name, wanted in config.items():
        found = state.get(name)
        if not (isinstance(wanted, str) and isinstance(found, str)) or wanted == found:
            continue
        if name == "configuration_values" and _parsed(wanted) == _parsed(found):
            changes[name] = found
        elif name.endswith(("policy", "policy_document")):
            policy, stored = _parsed(wanted), _parsed(found)
            is_versionless = isinstance(policy, dict) and "Version" not in policy
            if is_versionless and isinstance(stored, dict) and stored.get("Version") in _ASSUMED_VERSIONS:
                changes[name] = msgspec.json.encode({"Version": stored["Version"]} | policy).decode()
    return changes


def _parsed(text: str) -> Any:
    try:
        return yaml.load(text)
    except SailplaneError:
        return text
