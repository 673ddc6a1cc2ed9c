"""The annotations with which Crossplane's render is told how to run a Function's image in Docker."""

from collections.abc import Iterator, Mapping

from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image

_PREFIX = "render.crossplane.io/runtime-docker-"
_CHOICES = {"pull-policy": ("IfNotPresent", "Always", "Never"), "cleanup": ("Remove", "Stop", "Orphan")}
_STOPPED, _LOOPBACK = (
    "each command starts the function anew, and removes it",
    "the function listens only on loopback",
)
_UNUSED = {
    "cleanup": ("Remove", _STOPPED),
    "name": ("", _STOPPED),
    "network": ("", _LOOPBACK),
    "publish-address": ("127.0.0.1", _LOOPBACK),
    "target": ("127.0.0.1", _LOOPBACK),
}
"""For each annotation that has no effect: the value that says what happens anyway, and the reason."""


class ImageAnnotations:
    def __init__(self, function: str, annotations: Mapping[str, str]) -> None:
        self._function = function
        self._given = {
            key.removeprefix(_PREFIX): value
            for key, value in annotations.items()
            if value and key.startswith(_PREFIX)
        }

    @property
    def image(self) -> str:
        """The image to run in place of the package, or "". As in Docker, its default registry is Docker Hub."""
        if not (given := self._given.get("image")):
            return ""
        try:
            return str(parse_image(given).qualified("docker.io"))
        except SailplaneError as error:
            raise SailplaneError(f"{self._title('image')}: {error}") from None

    @property
    def pull_policy(self) -> str:
        return self._given.get("pull-policy", "IfNotPresent")

    @property
    def variables(self) -> dict[str, str]:
        pairs = (each.partition("=") for each in self._given.get("env", "").split(","))
        return {name.strip(): value for name, equals, value in pairs if equals and name.strip()}

    def warnings(self) -> Iterator[str]:
        """What has no effect on an image that runs. Raises for a value that Crossplane refuses too."""
        for key, choices in _CHOICES.items():
            if self._given.get(key, choices[0]) not in choices:
                raise SailplaneError(f"{self._title(key)} must be one of {', '.join(choices)}.")
        for key, (harmless, reason) in _UNUSED.items():
            if self._given.get(key, harmless) != harmless:
                yield f"warning: {self._title(key)} is not used, since {reason}"
        if any(each.strip() and "=" not in each for each in self._given.get("env", "").split(",")):
            yield f"warning: {self._title('env')} has an entry that is not NAME=VALUE, which is left out"

    def _title(self, key: str) -> str:
        return f"the annotation {_PREFIX}{key} of {self._function}"
