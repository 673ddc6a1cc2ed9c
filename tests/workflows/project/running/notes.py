"""A small project whose embedded template composes a ConfigMap for each Note."""

import asyncio
import signal
import sys
from contextlib import asynccontextmanager

from sailplane.formats.yaml import dump
from tests.support import objects as k
from tests.support.waiting import eventually

EXTENSIONS = "apiextensions.crossplane.io"
AUTO_READY = "xpkg.crossplane.io/crossplane-contrib/function-auto-ready"
TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .observed.composite.resource.metadata.name }}
  annotations:
    {{ setResourceNameAnnotation "page" }}
data:
  text: WORD {{ .observed.composite.resource.spec.text }}
"""


class Notes:
    def __init__(self, root, name):
        self.root, self.name, self.group = root, name, f"{name}.example.org"
        self.function = f"acme-{name}write"
        self.note = k.make(f"{self.group}/v1", "Note", "first", name, spec={"text": "world"})
        self.page = k.make("v1", "ConfigMap", "first", name)
        self.depend_on(("Function", AUTO_READY, ">=v0.1.0"))
        self.write("apis/definition.yaml", dump(self.definition))
        self.write("apis/composition.yaml", dump(self.composition))
        self.write("examples/note.yaml", dump(self.note))
        self.say("hello")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def say(self, word):
        self.write("functions/write/page.yaml.gotmpl", TEMPLATE.replace("WORD", word))

    def depend_on(self, *packages):
        dependencies = [
            {"type": "xpkg", "xpkg": {"kind": kind, "package": image, "version": version}}
            for kind, image, version in packages
        ]
        spec = {"repository": f"example.org/acme/{self.name}", "dependencies": dependencies}
        project = k.make("dev.crossplane.io/v1alpha1", "Project", self.name, spec=spec)
        self.write("crossplane-project.yaml", dump(project))

    @property
    def definition(self):
        spec = {"type": "object", "properties": {"text": {"type": "string"}}}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        version = {"name": "v1", "served": True, "referenceable": True, "schema": schema}
        names = {"kind": "Note", "plural": "notes"}
        spec = {"group": self.group, "scope": "Namespaced", "names": names, "versions": [version]}
        return k.make(f"{EXTENSIONS}/v2", "CompositeResourceDefinition", f"notes.{self.group}", spec=spec)

    @property
    def composition(self):
        functions = {"write": self.function, "ready": "crossplane-contrib-function-auto-ready"}
        pipeline = [{"step": step, "functionRef": {"name": name}} for step, name in functions.items()]
        composes = {"apiVersion": f"{self.group}/v1", "kind": "Note"}
        spec = {"compositeTypeRef": composes, "mode": "Pipeline", "pipeline": pipeline}
        return k.make(f"{EXTENSIONS}/v1", "Composition", self.name, spec=spec)

    def run_on(self, plane):
        """The arguments that run it, with its example, on a plane of the tests."""
        flags = ["-f", self.root, "--cache-dir", plane.dir / "pulled"]
        return ["project", "run", *map(str, flags), "--extra-resources", str(self.root / "examples")]

    @asynccontextmanager
    async def watched_on(self, plane):
        """Yields a function that waits until the watch has printed a text since the last one."""
        log = self.root / "watch.log"
        with log.open("wb") as output:
            argv = [sys.executable, "-m", "sailplane", *self.run_on(plane), "--watch"]
            process = await asyncio.create_subprocess_exec(
                *argv, stdout=output, stderr=output, env=plane.environment
            )
        seen = 0

        async def prints(text):
            nonlocal seen

            def found():
                assert text in log.read_text()[seen:], log.read_text()
                return True

            await eventually(found)
            seen = log.read_text().index(text, seen) + len(text)

        try:
            yield prints
        finally:
            process.send_signal(signal.SIGINT)
            await process.wait()
        assert process.returncode == 0 and "Traceback" not in log.read_text(), log.read_text()
