"""Finds the templates that an input holds or names."""

from dataclasses import replace

from sailplane.api.objects import dig
from sailplane.builtin.functions.environment_configs import ENVIRONMENT_KEY
from sailplane.builtin.functions.go_templating.execute import Program, as_folder
from sailplane.builtin.functions.host import VARIABLE_PREFIX, Host
from sailplane.builtin.functions.inputs import Section
from sailplane.pipeline.contract import Request

FIELDS = ("source", "inline", "fileSystem", "environment", "delims", "options", "ttl")
_OPTIONS = {f"missingkey={way}": way for way in ("default", "zero", "error")} | {
    "missingkey=invalid": "default"
}


def program_of(root: Section, request: Request, host: Host) -> Program:
    return with_settings(Program(tuple(_parts(root, request, host))), root)


def with_settings(program: Program, root: Section) -> Program:
    """Give the program the input's delimiters and options."""
    delimiters = root.section("delims", "left", "right", required=False)
    left, right = delimiters.get("left", str, ""), delimiters.get("right", str, "")
    if delimiters.has("left") != delimiters.has("right"):
        root.warn("delims", "needs both left and right, and is ignored")
        left = right = ""
    on_missing_key = "default"
    for option in root.texts("options"):
        if option not in _OPTIONS:
            raise root.error("options", f"cannot hold {option[:60]!r}; use one of {', '.join(_OPTIONS)}")
        on_missing_key = _OPTIONS[option]
    return replace(program, left=left, right=right, on_missing_key=on_missing_key)


def _parts(root: Section, request: Request, host: Host) -> list[tuple[str, str]]:
    source = root.choice("source", ("Inline", "FileSystem", "Environment"))
    if source == "FileSystem":
        return list(as_folder(host.read_sources(root.section("fileSystem", "dirPath").text("dirPath"))))
    if source == "Inline":
        inline = root.section("inline", "template", "templates")
        if inline.get("template", str, "") or not inline.texts("templates"):
            return [("template", inline.text("template"))]
        return [(f"templates[{index}]", text) for index, text in enumerate(inline.texts("templates"))]
    environment = root.section("environment", "key")
    key = environment.text("key")
    text = dig(dict(request.context), ENVIRONMENT_KEY, key) or host.variables.get(key)
    if not isinstance(text, str):
        raise environment.error(
            "key", f"is {key}, but the environment has no such string, and {VARIABLE_PREFIX}{key} is not set"
        )
    return [(f"template {key}", text)]
