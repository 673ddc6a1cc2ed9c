"""What a built-in provider takes from the runtime configuration that its Provider names."""

from dataclasses import dataclass
from itertools import pairwise

from sailplane.api.kinds import CONTROLLER_CONFIG, RUNTIME_CONFIG
from sailplane.api.objects import Obj, Ref, dig
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration


@dataclass(frozen=True, slots=True)
class Arguments:
    poll_interval: float | None = None
    problem: str = ""


async def read_arguments(revision: Obj, reader: Reader) -> Arguments:
    """Of both kinds of configuration, ControllerConfig wins, as upstream."""
    found = Arguments()
    for gvk, field in ((RUNTIME_CONFIG, "runtimeConfigRef"), (CONTROLLER_CONFIG, "controllerConfigRef")):
        name = dig(revision, "spec", field, "name")
        config = await reader.get(gvk, name) if name else None
        if config and (text := _poll_argument(config)) is not None:
            try:
                found = Arguments(max(parse_duration(text), 1.0))
            except SailplaneError as error:
                found = Arguments(problem=f"--poll of the {Ref.of(config)} is ignored: {error}.")
    return found


def _poll_argument(config: Obj) -> str | None:
    containers = dig(config, "spec", "deploymentTemplate", "spec", "template", "spec", "containers") or ()
    runtime = next((each for each in containers if each.get("name") == "package-runtime"), config.get("spec"))
    words = [word for argument in dig(runtime, "args") or () for word in argument.split("=", 1)]
    values = [value for flag, value in pairwise([*words, ""]) if flag == "--poll"]
    return values[-1] if values else None
