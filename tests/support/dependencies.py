"""Projects with dependencies, and a server in a thread that has their packages and files."""

import gzip
import io
import json
import tarfile
from collections import defaultdict
from contextlib import contextmanager

from sailplane.formats.yaml import dump
from sailplane.oci.client import PLATFORM
from sailplane.oci.manifests import digest_of
from sailplane.workflows.project.file import load_project
from tests.support import objects as k
from tests.support.serving import serving

_MANIFEST = "application/vnd.oci.image.manifest.v1+json"


def package(kind, image, version, **more):
    return {"type": "xpkg", "xpkg": {"kind": kind, "package": image, "version": version, **more}}


def project_in(folder, *dependencies, apis=(), **spec):
    spec = {"repository": "example.org/garden/sheds", "dependencies": list(dependencies), **spec}
    (folder / "apis").mkdir(parents=True, exist_ok=True)
    (folder / "apis" / "all.yaml").write_text(stream_of(apis))
    (file := folder / "crossplane-project.yaml").write_text(
        dump(k.make("dev.crossplane.io/v1alpha1", "Project", "sheds", spec=spec))
    )
    return load_project(file)


def xrd(group, kind, *fields, **spec):
    properties = {"spec": {"type": "object", "properties": {each: {"type": "string"} for each in fields}}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": properties}}
    spec |= {
        "group": group,
        "names": {"kind": kind, "plural": f"{kind.lower()}s"},
        "versions": [{"name": "v1", "served": True, "referenceable": True, "schema": schema}],
    }
    name = f"{kind.lower()}s.{group}"
    return k.make("apiextensions.crossplane.io/v1", "CompositeResourceDefinition", name, spec=spec)


def stream_of(objects):
    return "".join(f"---\n{dump(each)}" for each in objects)


def tar_of(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


class Server:
    """A registry to pull from, which also serves `files` by their paths."""

    def __init__(self):
        self.url = self.host = ""
        self.files = {}
        self.calls = []
        self.wants_login = False
        self._tags = defaultdict(dict)
        self._blobs = {}

    def push(self, name, *objects, files=None, config=None):
        """`name` is `repository:tag`. Returns the digest."""
        repository, _, tag = name.partition(":")
        layer = gzip.compress(tar_of({"package.yaml": stream_of(objects).encode(), **(files or {})}))
        config = {"architecture": PLATFORM.architecture, "os": "linux", "config": config or {}}
        manifest = {
            "schemaVersion": 2,
            "mediaType": _MANIFEST,
            "config": self._stored(json.dumps(config).encode(), "config.v1+json"),
            "layers": [self._stored(layer, "layer.v1.tar+gzip")],
        }
        self._tags[repository][tag] = self._stored(json.dumps(manifest).encode(), "")["digest"]
        return self._tags[repository][tag]

    def _stored(self, data, media_type):
        self._blobs[digest_of(data)] = data
        return {
            "mediaType": f"application/vnd.oci.image.{media_type}",
            "digest": digest_of(data),
            "size": len(data),
        }

    def answer(self, call):
        self.calls.append(call)
        if self.wants_login and "Authorization" not in call.headers:
            return 401, None, {"WWW-Authenticate": "Basic"}
        if call.path[0] != "v2":
            return (200, found) if (found := self.files.get("/".join(call.path))) else (404, None)
        tags, name = self._tags["/".join(call.path[1:-2])], call.path[-1]
        if name == "list" and tags:
            return 200, {"tags": list(tags)}
        found = self._blobs.get(digest := tags.get(name, name))
        return (200, found, {"Docker-Content-Digest": digest}) if found else (404, None)


@contextmanager
def dependency_server():
    server = Server()
    with serving(server.answer) as server.url:
        server.host = server.url.removeprefix("http://")
        yield server
