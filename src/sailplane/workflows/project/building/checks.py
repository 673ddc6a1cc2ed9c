"""Keeps a package from being built if it could not run, or would publish a secret."""

import posixpath
import re
from collections.abc import Mapping

from sailplane.errors import SailplaneError
from sailplane.workflows.project.functions import EmbeddedFunction, embedded_functions
from sailplane.workflows.project.languages import kcl, python
from sailplane.workflows.project.opening import OpenProject
from sailplane.workflows.project.sources import origin_of
from sailplane.workflows.validate.projects import source_errors
from sailplane.workflows.validate.steps import Callees, steps_of

_SOURCES = (".k", ".py")
_SECRET_NAME = re.compile(
    r"(.*[-_.])?(creds|credentials|kubeconfig)(\.(conf|ini|json|txt|ya?ml))?|.+\.(env|p12|pfx|tfstate(\.backup)?)",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(\s|\\[rn]){1,99}[A-Za-z0-9+/]{40}")


async def check_sources(opened: OpenProject) -> None:
    """Nothing parses templates or KCL on their way into an image, and nothing else looks up a step's Function."""
    apis = opened.apis()
    called = [name for each in apis for name, _, _ in steps_of(each)]
    # A Function that is not the project's own may be installed by hand, so its absence is only worth a warning.
    if errors := await source_errors(opened, others=called):
        raise SailplaneError("\n".join(errors))
    callees = Callees().in_project(opened.kinds, embedded_functions(opened.project))
    for each in (finding for manifest in apis for finding in callees.unknown_in(manifest)):
        if each.is_error:
            opened.say(f"warning: {each.file}:{each.line}: {each.object}: {each.message}")


async def refuse_credentials(opened: OpenProject, function: EmbeddedFunction) -> None:
    """Leaving such a file out could break the function unseen, since the function may read it."""
    for path, data in (await _published_files(opened, function)).items():
        name = posixpath.basename(path)
        if not name.endswith(_SOURCES) and (_SECRET_NAME.fullmatch(name) or _PRIVATE_KEY.search(data)):
            raise SailplaneError(
                f"the image of {origin_of(opened.project, function.folder)} would publish {name}, which looks like "
                "credentials. Move it out of the function, or rename it if it holds none"
            )


async def _published_files(opened: OpenProject, function: EmbeddedFunction) -> Mapping[str, bytes]:
    """The images of KCL and Python functions take whatever is in their folders. The others' images do not."""
    if function.tarball or function.language not in ("kcl", "python"):
        return {}
    source = opened.project, function.folder, opened.models
    return await kcl.files(*source) if function.language == "kcl" else (await python.source_of(*source)).files
