"""Runs a KCL module as function-kcl does when the module is its default source."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import msgspec

from sailplane.builtin.functions.embedded.bundles import Bundle
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.kcl import function
from sailplane.builtin.functions.kcl.kcl_mod import Module
from sailplane.builtin.functions.kcl.source import Stored, program_of
from sailplane.pipeline.contract import Request, Response

LAYOUT_FILE = ".sailplane.json"
_IN_IMAGE = re.compile(r"(?:/src(?:/(.*))?)?")
_READ_IN_IMAGE = re.compile(r"""(\bfile\.\w+\(\s*["'])/src(?=/)""")


class Layout(msgspec.Struct, frozen=True):
    """What the folders of a KCL bundle hold. All paths are relative to the bundle."""

    origins: dict[str, str]
    """The project's folder for each folder that was copied from there."""
    generated: dict[str, str]
    """The folder of each generated module, by the name to import."""


async def run(request: Request, host: Host, bundle: Bundle) -> Response:
    spec = function.spec_of(request)
    # The function's image has the module in /src, and runs it unless the step names another program.
    if not (inside := _IN_IMAGE.fullmatch(spec.get("source", str, "").strip())):
        return await function.run(request, host)
    program = await program_of(spec, request, host, replace(stored_in(bundle.folder), path=inside[1] or ""))
    moved = str(bundle.folder.resolve())
    sources = {
        name: _READ_IN_IMAGE.sub(lambda found: found[1] + moved, text)
        for name, text in program.sources.items()
    }
    return await function.run_program(
        replace(program, sources=sources), spec, request, host, needs_output=True
    )


@lru_cache(maxsize=32)
def stored_in(folder: Path) -> Stored:
    """Read a bundle's folder, which never changes."""
    root = folder.resolve()
    layout = msgspec.json.decode((root / LAYOUT_FILE).read_bytes(), type=Layout)
    generated = {name: root / place for name, place in layout.generated.items()}
    labels = {str(root / place): f"{origin}/".removeprefix("./") for place, origin in layout.origins.items()}
    labels |= {str(each): "the model " for each in generated.values()}
    written = (each for each in root.rglob("*.k") if not any(map(each.is_relative_to, generated.values())))
    return Stored(
        Module(root, root, labels),
        served={name: Module(each, root, labels) for name, each in generated.items()},
        texts="\n".join(each.read_text(encoding="utf-8") for each in written if each.is_file()),
    )
