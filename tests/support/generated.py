"""A project as a newcomer makes it with the generators, in the current folder."""

import re
from pathlib import Path

from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.formats.yaml import dump, load, read_documents
from sailplane.workflows.project.building.runtimes import BASE_IMAGES

EXAMPLE, XRD, COMPOSITION = "examples/shed.yaml", "apis/sheds/definition.yaml", "apis/sheds/composition.yaml"
UPBOUND = """apiVersion: meta.dev.upbound.io/v2alpha1
kind: Project
metadata: {name: garden}
spec:
  repository: example.com/my-org/garden
"""


def invoke(*arguments, given=None):
    return CliRunner().invoke(app, [*map(str, arguments)], input=given, catch_exceptions=False)


def sailplane(*arguments, given=None):
    done = invoke(*arguments, given=given)
    assert done.exit_code == 0, done.output
    return done.stdout


def documents(text):
    return [each.value for each in read_documents(text.encode(), "output")]


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else dump(content))
    return Path(path)


def shed(group="garden.example.org", **spec):
    metadata = {"name": "small", "namespace": "default"}
    return {"apiVersion": f"{group}/v1alpha1", "kind": "Shed", "metadata": metadata, "spec": spec}


def start(is_upbound=False, group="garden.example.org"):
    """A project with an example, its XRD and its Composition."""
    if is_upbound:
        write("upbound.yaml", UPBOUND)
    else:
        sailplane("project", "init", "garden", "-d", ".")
    write(EXAMPLE, shed(group, windows=2))
    sailplane("xrd", "generate", EXAMPLE)
    sailplane("composition", "generate", XRD)


def add_function(language, name="compose", *, with_example=True):
    sailplane("function", "generate", name, COMPOSITION, "-l", language)
    if with_example:
        try_the_example(Path("functions", name))


def try_the_example(folder):
    """Do what the comment in a new function says. It then composes the ConfigMap `settings`."""
    (file,) = [each for each in folder.rglob("*.*") if each.is_file() and b"To try the" in each.read_bytes()]
    before, _, rest = file.read_text().partition("To try the")
    rest = rest.partition("\n")[2]
    if file.suffix == ".gotmpl":
        file.write_text(before + "*/}}" + rest.replace("*/}}", ""))
    else:
        file.write_text(before + "\n" + re.sub(r"(?m)^(\s*)(#|//) ", r"\1", rest))


def set_spec(**fields):
    project = load(Path("crossplane-project.yaml").read_bytes())
    write("crossplane-project.yaml", project | {"spec": project["spec"] | fields})


def take_bases_from(images):
    """`images` names a stand-in for the base image of each language."""
    rewrites = [
        {
            "spec": {
                "matchImages": [
                    {"prefix": BASE_IMAGES["templates" if language == "go-templating" else language]}
                ],
                "rewriteImage": {"prefix": image},
            }
        }
        for language, image in images.items()
    ]
    set_spec(imageConfigs=rewrites)
