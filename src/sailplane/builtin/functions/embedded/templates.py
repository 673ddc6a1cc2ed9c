"""Runs a folder of Go templates as upstream's image does, which is function-go-templating with the folder at /src."""

import posixpath
from functools import lru_cache

from sailplane.builtin.functions.embedded.bundles import Bundle
from sailplane.builtin.functions.go_templating import function
from sailplane.builtin.functions.go_templating.execute import Program, as_folder
from sailplane.builtin.functions.go_templating.template_sources import FIELDS, program_of, with_settings
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import Section, input_of
from sailplane.formats.decoding import decode_text
from sailplane.pipeline.contract import Request, Response


async def run(request: Request, host: Host, bundle: Bundle) -> Response:
    root = input_of(request, *FIELDS)
    return await function.run_program(program_in(bundle, root, request, host), root, request, host)


def program_in(bundle: Bundle, root: Section, request: Request, host: Host) -> Program:
    """The whole folder, unless the step's input names a part of it, or another source."""
    source, path = root.get("source", str, ""), "/src"
    if source == "FileSystem":
        path = posixpath.normpath("/" + root.section("fileSystem", "dirPath").text("dirPath").lstrip("/"))
    elif source:
        return program_of(root, request, host)
    if not (parts := _parts(bundle, path)):
        raise root.child("fileSystem").error(
            "dirPath",
            f"names no template. The folder {bundle.origin} is at /src, so start the path with that",
        )
    return with_settings(Program(parts, in_project=True), root)


@lru_cache(maxsize=64)
def _parts(bundle: Bundle, wanted: str) -> tuple[tuple[str, str], ...]:
    parts = []
    # Paths compare by their parts, which gives the order of Go's walk through a folder.
    for file in sorted(path for path in bundle.folder.rglob("*") if path.is_file()):
        name = file.relative_to(bundle.folder).as_posix()
        if f"/src/{name}/".startswith(wanted.rstrip("/") + "/"):
            shown = f"{bundle.origin}/{name}"
            parts.append((shown, decode_text(file.read_bytes(), shown)))
    return as_folder(parts)
