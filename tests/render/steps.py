"""Steps and objects for the `render` fixture."""

from textwrap import dedent

from tests.support import objects as k

NAME = "crossplane.io/composition-resource-name"
PART = "apiVersion: lab.example.org/v1\nkind: Part\nmetadata: {annotations: { {{ setResourceNameAnnotation `p` }} }}\n"


def template(text, **fields):
    return "go-templating", {"source": "Inline", "inline": {"template": dedent(text)}, **fields}


def kcl(source, **spec):
    return "kcl", {"spec": {"source": dedent(source), **spec}}


def python(*lines):
    return "python", {"script": "\n    ".join(["def compose(req, rsp):", *lines])}


def parts(*names):
    base = {"apiVersion": "lab.example.org/v1", "kind": "Part"}
    return "patch-and-transform", {"resources": [{"name": name, "base": base} for name in names]}


def observed_part(name, ready="True"):
    status = {"conditions": [{"type": "Ready", "status": ready}]}
    return k.make("lab.example.org/v1", "Part", f"live-{name}", annotations={NAME: name}, status=status)


def by_name(documents):
    return {each["metadata"]["annotations"][NAME]: each for each in documents[1:] if "metadata" in each}
