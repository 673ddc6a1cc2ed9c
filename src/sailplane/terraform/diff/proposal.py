"""The proposed new state, which a plugin expects its caller to work out before a plan.

It is the configuration, in which each computed attribute that the user left unset keeps its prior value.
"""

from typing import Any

from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.schema import Block, Nested
from sailplane.terraform.plugin.values import ResourcePlan, State, Values


async def plan_config(plugin: Plugin, type_name: str, prior: State | None, config: Values) -> ResourcePlan:
    """The plan that Terraform itself would get for this configuration."""
    proposed = propose(prior.values if prior else None, config, plugin.schemas.resource(type_name).block)
    return await plugin.plan(type_name, prior, proposed, config)


def propose(prior: Values | None, config: Values, block: Block) -> Values:
    prior = prior or {}
    proposed: Values = {}
    for name, attribute in block.attributes.items():
        value = config.get(name)
        if attribute.write_only:
            proposed[name] = None
        elif value is None:
            proposed[name] = prior.get(name) if attribute.computed else None
        else:
            proposed[name] = (
                _propose_nested(prior.get(name), value, attribute.nested) if attribute.nested else value
            )
    for name, nested in block.blocks.items():
        proposed[name] = _propose_nested(prior.get(name), config.get(name), nested)
    return proposed


def settable_values(state: Values, block: Block) -> Values:
    """A configuration that describes the resource as it is."""
    computed = {name for name, each in block.attributes.items() if not (each.optional or each.required)}
    return {name: value for name, value in state.items() if name not in computed and name != "id"}


def _propose_nested(prior: Any, config: Any, nested: Nested) -> Any:
    block = nested.block
    if nested.nesting in ("single", "group"):
        return propose(prior, config, block) if isinstance(config, dict) else config
    if nested.nesting == "map" and isinstance(config, dict):
        return {key: propose((prior or {}).get(key), item, block) for key, item in config.items()}
    if not isinstance(config, list) or not all(isinstance(item, dict) for item in config):
        return config
    priors: list[Values] = list(prior or ())
    if nested.nesting == "list":
        return [
            propose(priors[at] if at < len(priors) else None, item, block) for at, item in enumerate(config)
        ]
    return [propose(_take_counterpart(priors, item, block), item, block) for item in config]


def _take_counterpart(priors: list[Values], config: Values, block: Block) -> Values | None:
    """Remove and return the prior item that `config` would leave unchanged. A set's items have no other identity."""
    for at, prior in enumerate(priors):
        if canonical(propose(prior, config, block), block.type) == canonical(prior, block.type):
            return priors.pop(at)
    return None


def canonical(value: Any, type_: Any) -> Any:
    """A form in which equal values compare equal: sets are sorted, and null is the same as empty."""
    if isinstance(value, list) and isinstance(type_, list) and type_[0] in ("list", "set"):
        items = [canonical(item, type_[1]) for item in value]
        return (sorted(items, key=repr) if type_[0] == "set" else items) or None
    if isinstance(value, dict) and isinstance(type_, list) and type_[0] == "map":
        return {key: canonical(value[key], type_[1]) for key in sorted(value)} or None
    if isinstance(value, dict) and isinstance(type_, list) and type_[0] == "object":
        return {name: canonical(value.get(name), member) for name, member in type_[1].items()}
    return None if value == "" else value
