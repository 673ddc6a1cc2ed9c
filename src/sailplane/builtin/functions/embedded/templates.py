"""Runs a folder of Go templates as function-go-templating does."""

from sailplane.builtin.functions.embedded.bundles import Bundle
from sailplane.builtin.functions.go_templating import function
from sailplane.builtin.functions.go_templating.execute import Program
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import Section
from sailplane.formats.decoding import decode_text
from sailplane.pipeline.contract import Request, Response


async def run(request: Request, host: Host, bundle: Bundle) -> Response:
    files = sorted(path for path in bundle.folder.rglob("*") if path.is_file())
    named = {f"{bundle.origin}/{path.relative_to(bundle.folder)}": path for path in files}
    parts = tuple((name, decode_text(path.read_bytes(), name)) for name, path in named.items())
    return await function.run_program(Program(parts), Section(request.input or {}), request, host)
