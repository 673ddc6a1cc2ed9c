"""Mirrors of registries, for the commands that run on the user's machine.

A mirror holds copies of another registry's packages. So a package is pulled from its mirror, and a mirror's copy of a
built-in package is built in. Mirrors are named by ImageConfigs, and by the variable `SAILPLANE_MIRRORS`.
"""

import os
from collections.abc import Iterable
from contextlib import suppress

from sailplane.api.kinds import IMAGE_CONFIG
from sailplane.api.objects import Obj, dig
from sailplane.builtin.table import builtin_function, provider_package_for, well_known_name
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import has_scheme
from sailplane.formats.images import DEFAULT_REGISTRY, parse_image

VARIABLE = "SAILPLANE_MIRRORS"

_Rewrite = tuple[str, str]
"""A prefix of images, and the prefix that replaces it."""


class Mirrors:
    def __init__(self, image_configs: Iterable[Obj] = ()) -> None:
        self._of_files = [rewrite for each in image_configs for rewrite in _rewrites_of(each)]
        self._of_user = _from_variable(os.environ.get(VARIABLE, ""))

    def pulled_from(self, image: str) -> str:
        """Where an image is pulled from. The user's mirrors apply to what the ImageConfigs give."""
        return _rewritten(_qualified(_rewritten(image, self._of_files)), self._of_user)

    def original(self, image: str) -> str:
        """The name of the built-in package that an image is a copy of. Any other image is returned as it is."""
        if has_scheme(image):
            return image
        backwards = [(mirror, original) for original, mirror in (*self._of_files, *self._of_user)]
        # As on a control plane, a package counts as built in before or after its rewrite.
        names = [image, _rewritten(image, self._of_files)]
        names += [_rewritten(name, [each]) for name in names for each in backwards]
        return next(filter(_is_builtin, names), image)

    def is_users(self, image: str) -> bool:
        """Whether the image is in a mirror that the user, and not a file, has named."""
        return any(image.startswith(mirror) for _, mirror in self._of_user)

    @property
    def image_configs(self) -> list[Obj]:
        """The user's mirrors as ImageConfigs, for a control plane."""
        return [
            {
                "apiVersion": IMAGE_CONFIG.api_version,
                "kind": IMAGE_CONFIG.kind,
                "metadata": {"name": f"sailplane-mirror-{number}"},
                "spec": {"matchImages": [{"prefix": original}], "rewriteImage": {"prefix": mirror}},
            }
            for number, (original, mirror) in enumerate(self._of_user, 1)
        ]


def mirror_hint(image: str) -> str:
    """A sentence for an image that has a built-in package's name at another address, or "" for any other image."""
    with suppress(SailplaneError):
        prefix, _, name = parse_image(image).name.rpartition("/")
        owner = "upbound" if prefix.endswith("/upbound") else "crossplane-contrib"
        original = f"{'xpkg.upbound.io' if owner == 'upbound' else DEFAULT_REGISTRY}/{owner}"
        if prefix and not well_known_name(image) and _is_builtin(f"{original}/{name}"):
            return (
                f"{name} is built in, but not at the address {prefix}. "
                f"If that is a mirror, set {VARIABLE}={original}={prefix}"
            )
    return ""


def _is_builtin(image: str) -> bool:
    return not has_scheme(image) and bool(builtin_function(image) or provider_package_for(image))


def _qualified(image: str) -> str:
    with suppress(SailplaneError):
        if not parse_image(image).registry:
            return f"{DEFAULT_REGISTRY}/{image}"
    return image


def _rewritten(image: str, rewrites: Iterable[_Rewrite]) -> str:
    matching = (each for each in rewrites if image.startswith(each[0]))
    prefix, replacement = max(matching, key=lambda each: len(each[0]), default=("", ""))
    return replacement + image.removeprefix(prefix)


def _rewrites_of(config: Obj) -> list[_Rewrite]:
    matches, mirror = dig(config, "spec", "matchImages"), dig(config, "spec", "rewriteImage", "prefix")
    prefixes = [dig(each, "prefix") for each in matches] if isinstance(matches, list) else []
    return [(each, mirror) for each in prefixes if isinstance(each, str) and isinstance(mirror, str)]


def _from_variable(text: str) -> list[_Rewrite]:
    rewrites = []
    for entry in filter(None, map(str.strip, text.split(","))):
        # With the slash, a prefix matches only whole parts of an address.
        original, mirror = (f"{each.strip().rstrip('/')}/" for each in entry.partition("=")[::2])
        try:
            is_valid = all(parse_image(f"{each}name").registry for each in (original, mirror))
        except SailplaneError:
            is_valid = False
        if not is_valid:
            raise SailplaneError(
                f"{VARIABLE} must be ORIGINAL=MIRROR, with commas between several. Each side is a registry with "
                f"an optional path and no scheme, as in {DEFAULT_REGISTRY}=registry.example.org/crossplane"
            )
        rewrites.append((original, mirror))
    return rewrites
