"""Reads a built-in provider's limits and arguments from its DeploymentRuntimeConfig or ControllerConfig."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from sailplane.api.kinds import CONTROLLER_CONFIG, IMAGE_CONFIG, RUNTIME_CONFIG
from sailplane.api.objects import Obj, Ref, dig
from sailplane.api.packages import image_of
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration
from sailplane.packages.image_configs import effective_config
from sailplane.packages.runtime.configs import config_name, container_in, pod_spec, read_config
from sailplane.programs.memory import Size

_RENAMED = {"--sync": "--sync-interval", "--max-reconcile-rate": "--max-reconcile-rate"}
_ALWAYS_ON = ("--enable-management-policies", "--enable-external-secret-stores", "--leader-election")


@dataclass(frozen=True, slots=True)
class Arguments:
    source: Ref | None = None
    """The DeploymentRuntimeConfig or ControllerConfig; None if it is empty or missing."""
    config: Obj = field(default_factory=dict)
    size: Size = field(default_factory=Size)
    poll_interval: float | None = None
    flags: Sequence[str] = ()
    """The provider's arguments, translated to flags of `core start`."""
    ignored: Sequence[str] = ()
    problem: str = ""


async def read_arguments(revision: Obj, reader: Reader) -> Arguments:
    override = effective_config(image_of(revision), await reader.select(IMAGE_CONFIG)).runtime_config
    try:
        config = await read_config(revision, override, reader)
    except SailplaneError as error:
        return Arguments(problem=str(error))
    older = dig(revision, "spec", "controllerConfigRef", "name")
    newer = config_name(revision, override)
    source = Ref(CONTROLLER_CONFIG, "", older) if older else Ref(RUNTIME_CONFIG, "", newer)
    container = container_in(pod_spec(config))
    given, limits = _by_flag(container.get("args") or ()), dig(container, "resources", "limits") or {}
    interval, problem = None, ""
    try:
        interval = max(parse_duration(given["--poll"]), 1.0) if "--poll" in given else None
    except SailplaneError as error:
        problem = f"--poll of the {source} is ignored: {error}."
    flags = [f"{ours}={given[theirs]}" for theirs, ours in _RENAMED.items() if theirs in given]
    flags += ["--debug"] if {"--debug", "-d"} & given.keys() else []
    return Arguments(
        source if config else None,
        config,
        Size(*(str(limits[name]) if limits.get(name) else None for name in ("memory", "cpu"))),
        interval,
        flags,
        [flag for flag in given if flag not in (*_RENAMED, *_ALWAYS_ON, "--poll", "--debug", "-d")],
        problem,
    )


def _by_flag(arguments: Sequence[str]) -> dict[str, str]:
    words = [word for argument in arguments for word in argument.split("=", 1)]
    return {flag: value for flag, value in pairwise([*words, ""]) if flag.startswith("-")}
