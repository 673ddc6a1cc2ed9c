"""Small files to validate."""

from sailplane.formats.yaml import dump
from sailplane.workflows.validate.run import ValidateSettings, validate
from tests.support import objects as k
from tests.support.dependencies import xrd

GROUP = "garden.example.org"


def write(folder, files):
    for name, content in files.items():
        text = dump(content) if isinstance(content, dict) else content
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)


def sheds(**keywords):
    definition = xrd(GROUP, "Shed", "tool", "colour")
    schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    schema["properties"]["spec"] |= {"required": ["tool"]} | keywords
    return definition


def shed(**spec):
    return k.make(f"{GROUP}/v1", "Shed", "north", spec=spec)


def composition(patch=None, base=None, function="f"):
    """With a patch, its step is for patch-and-transform."""
    step = {"step": "parts", "functionRef": {"name": function}}
    if patch:
        resource = {
            "name": "part",
            "base": base or {"apiVersion": "v1", "kind": "ConfigMap"},
            "patches": [patch],
        }
        step["input"] = {
            "apiVersion": "pt.fn.crossplane.io/v1beta1",
            "kind": "Resources",
            "resources": [resource],
        }
    spec = {
        "compositeTypeRef": {"apiVersion": f"{GROUP}/v1", "kind": "Shed"},
        "mode": "Pipeline",
        "pipeline": [step],
    }
    return k.make("apiextensions.crossplane.io/v1", "Composition", "sheds", spec=spec)


async def report_on(*paths, **settings):
    named = list(map(str, paths))
    return await validate(named, named, ValidateSettings(**settings))


async def findings(*paths, **settings):
    return (await report_on(*paths, **settings)).findings
