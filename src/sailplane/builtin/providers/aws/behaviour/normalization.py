"""Rules, by Terraform type, for values in AWS that differ from the manifest's and yet are not drift."""

from collections.abc import Callable, Iterable
from itertools import chain, repeat
from typing import Any

import msgspec

from sailplane.builtin.providers.aws.behaviour.attributes import value_at, with_value
from sailplane.builtin.providers.aws.behaviour.engine_versions import covers, is_older
from sailplane.builtin.providers.aws.behaviour.table import loader
from sailplane.terraform.plugin.values import Values


class Normalization(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`rows/normalization.toml` explains the keys."""

    upgraded: tuple[str, ...] = ()
    only_grows: tuple[str, ...] = ()
    any_case: tuple[str, ...] = ()
    dns_names: tuple[str, ...] = ()
    name_or_arn: tuple[str, ...] = ()
    any_revision: tuple[str, ...] = ()
    forwarding: tuple[str, ...] = ()
    reports_apply_method: bool = False
    tagged_by_eks: bool = False


rows = loader(Normalization, "normalization")


def normalized(terraform_type: str, config: Values, state: Values) -> Values:
    """`config`, with each value replaced by the state's where that is good enough, such as a later engine version."""
    if (row := rows().get(terraform_type)) is None:
        return config
    rules: list[tuple[tuple[str, ...], type[Any] | tuple[type[Any], ...], Callable[[Any, Any], bool]]] = [
        (row.only_grows, (int, float), lambda wanted, found: wanted < found),
        (row.any_case, str, lambda wanted, found: wanted.lower() == found.lower()),
        (row.dns_names, str, _is_same_host),
        (row.name_or_arn, str, _is_same_resource),
        (row.any_revision, str, _is_revision_of),
    ]
    for paths, value_type, is_satisfied in rules:
        for path in paths:
            wanted, found = value_at(config, path), value_at(state, path)
            if (
                isinstance(wanted, value_type)
                and isinstance(found, value_type)
                and is_satisfied(wanted, found)
            ):
                config = with_value(config, path, found)
    config = config | {
        name: state[name] for name in row.upgraded if _is_version_at_least(name, config, state)
    }
    for name in row.forwarding:
        if isinstance(actions := config.get(name), list):
            reported: Iterable[Values] = chain(state.get(name) or (), repeat({}))
            config[name] = list(map(_in_both_forms, actions, reported))
    if row.tagged_by_eks and str(state.get("name")).startswith("eks-cluster-sg-"):
        found = state.get("tags") or {}
        own = {key: found[key] for key in found if key == "Name" or key.startswith("kubernetes.io/cluster/")}
        config["tags"] = own | (config.get("tags") or {})
    return _with_reported_apply_methods(config, state) if row.reports_apply_method else config


def downgrades(terraform_type: str, config: Values, state: Values) -> dict[str, tuple[object, object]]:
    """The versions and sizes that the manifest would lower but cannot, as pairs of the found and the wanted value."""
    if (row := rows().get(terraform_type)) is None:
        return {}
    sizes = {path: (value_at(state, path), value_at(config, path)) for path in row.only_grows}
    versions = {
        name: (state.get(f"{name}_actual") or state[name], config[name])
        for name in row.upgraded
        if _is_version_at_least(name, config, state)
    }
    return {
        **{
            path: (found, wanted)
            for path, (found, wanted) in sizes.items()
            if found and isinstance(wanted, int | float) and wanted < found
        },
        **{name: (found, wanted) for name, (found, wanted) in versions.items() if is_older(wanted, found)},
    }


def _is_version_at_least(name: str, config: Values, state: Values) -> bool:
    """Whether the resource has the version that is asked for, or a later one."""
    wanted, found = config.get(name), state.get(name)
    if not (isinstance(wanted, str) and isinstance(found, str)):
        return False
    # The numbers of two engines cannot be compared, and ElastiCache can go back from Valkey to Redis.
    if config.get("engine") and state.get("engine") and config["engine"] != state["engine"]:
        return False
    # `found` may be only a major version, or one that is still pending. `<name>_actual` has the running version.
    running = state.get(f"{name}_actual") or found
    if covers(wanted, found) or is_older(wanted, running):
        return True
    # Asking for the running version while a later one is pending cancels that upgrade, so it must be sent.
    return covers(wanted, running) and not is_older(running, found)


def _is_same_host(wanted: str, found: str) -> bool:
    return wanted.removesuffix(".").lower() == found.removesuffix(".").lower()


def _is_same_resource(wanted: str, found: str) -> bool:
    """Whether one value is an ARN, and the other the name in that ARN. Two different ARNs never match."""
    name, arn = sorted((wanted, found), key=lambda each: each.startswith("arn:"))
    if name.startswith("arn:") or not arn.startswith("arn:"):
        return False
    resource = arn.split(":", 5)[-1]
    return name == (resource.rpartition("/")[2] if "/" in resource else resource.partition(":")[2])


def _is_revision_of(wanted: str, found: str) -> bool:
    family, _, revision = found.rpartition(":")
    return revision.isdigit() and (wanted == family or _is_same_resource(wanted, family))


def _in_both_forms(wanted: Values, found: Values) -> Values:
    """A listener action with its single target given both as `target_group_arn` and as `forward`, as AWS reports it."""
    arn = found.get("target_group_arn")
    if not arn or value_at(found, "forward.target_group.arn") != arn:
        return wanted
    if value_at(wanted, "forward.target_group.arn") == arn and not wanted.get("target_group_arn"):
        return wanted | {"target_group_arn": arn}
    is_sticky = value_at(found, "forward.stickiness.enabled")
    if wanted.get("target_group_arn") == arn and not wanted.get("forward") and not is_sticky:
        # Stickiness is left out: when it is off, AWS reports a duration of 0, which the plugin refuses as input.
        return wanted | {"forward": [{"target_group": value_at(found, "forward.target_group")}]}
    return wanted


def _with_reported_apply_methods(config: Values, state: Values) -> Values:
    """`config` with the state's `apply_method` for each unchanged parameter, as AWS would ignore a new method."""
    wanted = config.get("parameter")
    if not isinstance(wanted, list):
        return config
    reported = {_setting(each): each.get("apply_method") for each in state.get("parameter") or ()}
    return config | {
        "parameter": [
            each | {"apply_method": method} if (method := reported.get(_setting(each))) else each
            for each in wanted
        ]
    }


def _setting(parameter: Values) -> tuple[str, str]:
    return str(parameter.get("name")).lower(), str(parameter.get("value") or "")
