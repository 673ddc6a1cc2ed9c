import os
import socket

import pytest

from sailplane.errors import SailplaneError
from sailplane.sandbox.confinement import missing_protections
from tests.render.steps import by_name, kcl, parts, python
from tests.support import objects as k

pytestmark = pytest.mark.integration
confined = pytest.mark.skipif(bool(missing_protections()), reason="this system cannot confine workers")
TARGETS = pytest.mark.parametrize("target", ["Default", "Resources"])


@TARGETS
def test_two_objects_of_one_name_need_annotations(render, target):
    source = (
        '[{apiVersion = "v1", kind = k, metadata.name = "shop"%s} for k in ["ConfigMap", "ServiceAccount"]]'
    )
    source = f"items = {source}"
    with pytest.raises(SailplaneError, match='both called "shop"'):
        render(kcl(source % "", target=target))
    named = ', metadata.annotations = {"krm.kcl.dev/composition-resource-name" = k}'
    composed = by_name(render(kcl(source % named, target=target)))
    assert {name: obj["metadata"]["name"] for name, obj in composed.items()} == {
        "ConfigMap": "shop",
        "ServiceAccount": "shop",
    }


@TARGETS
@pytest.mark.parametrize(("ready", "message"), [("True", ""), ("False", "Unready resources: c")])
def test_the_ready_annotation_counts(render, target, ready, message):
    metadata = f'{{name = "c", annotations = {{"krm.kcl.dev/ready" = "{ready}"}}}}'
    xr, made = render(
        kcl(f'items = [{{apiVersion = "v1", kind = "ConfigMap", metadata = {metadata}}}]', target=target)
    )
    assert (xr["status"]["conditions"][1]["status"], k.message(xr, "Ready")) == (ready, message)
    assert "krm.kcl.dev/ready" not in made["metadata"]["annotations"]


def test_patch_targets_set_single_values(render):
    base = {"apiVersion": "lab.example.org/v1", "kind": "Part", "spec": {"a": 1, "list": [1, 2]}}
    first = kcl(
        '{metadata.name = "p", spec = {b = option("params").b, list = [9]}}',
        target="PatchResources",
        resources=[{"name": "p", "base": base}],
        params={"b": "2"},
    )
    second = kcl(
        '{metadata.name = "p", spec.c = option("c")}', target="PatchDesired", config={"arguments": ["c=3"]}
    )
    assert by_name(render(first, second))["p"]["spec"] == {"a": 1, "b": "2", "c": 3, "list": [9, 2]}
    with pytest.raises(SailplaneError, match=r"it patches p, which is not a desired resource\. There are: q"):
        render(parts("q"), second)


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (kcl("a = 1\nb = a + nope"), r"KCL, line 2: .*nope.*\n  2 \| b = a \+ nope"),
        (kcl('a = 1\nassert a > 1, "too few"'), r"KCL, line 2: too few\n  2 \| assert"),
        (kcl("import k8s.api.core.v1"), "line 1: .*Name its module in spec.dependencies"),
        (python("a = 1", "a.nope"), r"Python, line 3: AttributeError: .*\n  3 \| a.nope"),
        (python("a = = 1"), r"Python, line 2: SyntaxError"),
        (python("raise SystemExit"), r"Python, line 2: SystemExit"),
        (python("compose(req, rsp)"), r"Python, line 2: RecursionError"),
        (python("bytearray(2**31)"), r"Python, line 2: MemoryError"),
        (python("while True: pass"), "stopped after 3 s"),
        (python("import os; os._exit(3)"), "its worker crashed"),
        (kcl("f = lambda n: int -> int {\n    f(n + 1)\n}\na = f(1)"), "its worker crashed|stopped after"),
        (kcl("a = [[i] * 100000 for i in range(100000)]"), "its worker crashed|stopped after"),
    ],
)
def test_a_bad_program_fails_its_step(render, step, said):
    # On a busy machine, a short limit would also stop the programs that are meant to fail otherwise.
    flags = ["--function-time-limit=3s"] if "stopped after" in said else []
    with pytest.raises(
        SailplaneError, match=f'Composition widgets: pipeline step "step-0" failed: .*({said})'
    ):
        render(step, flags=flags)


def test_a_script_may_be_async_and_use_the_sdk(render):
    script = """
import asyncio, datetime, hashlib
from crossplane.function import resource, response

async def compose(req, rsp):
    await asyncio.sleep(0)
    size = req.observed.composite.resource["spec"]["size"]
    resource.update(rsp.desired.resources["p"], {"apiVersion": "v1", "kind": "Part", "spec": {"size": size}})
    rsp.desired.resources["p"].ready = True
    response.normal(rsp, hashlib.sha256(b"").hexdigest()[:4])
"""
    xr, part, said = render(("python", {"script": script}), spec={"size": 2**53 + 1}, flags=["-r"])
    assert (part["spec"], k.message(xr, "Ready")) == ({"size": 2**53 + 1}, "")
    assert said["message"].endswith("e3b0")


@confined
def test_programs_cannot_read_the_callers_files_or_environment(render, tmp_path, monkeypatch):
    (token := tmp_path / "token").write_text("hunter2-hunter2")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2-hunter2")
    for path in (str(token), f"/proc/{os.getpid()}/environ"):
        with pytest.raises(SailplaneError, match="PermissionError"):
            render(python(f"open({path!r}).read()"))
        with pytest.raises(SailplaneError, match=r"KCL, line 2: .*(denied|failed)"):
            render(kcl(f'import file\na = file.read("{path}")'))
    _, context = render(python("import os", "rsp.context['env'] = str(dict(os.environ))"), flags=["-c"])
    assert context["fields"] == {"env": "{}"}
    read = '[file.read_env("AWS_SECRET_ACCESS_KEY") or "unset", option("env")]'
    _, part = render(
        kcl(
            f'import file\nitems = [{{apiVersion = "v1", kind = "Part", metadata.name = "p", spec = {read}}}]'
        )
    )
    assert part["spec"] == ["unset", {}]


@confined
def test_programs_cannot_write_connect_or_start_processes(render, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        for line in (
            f"import socket; socket.socket().connect({listener.getsockname()})",
            "import os; os.fork()",
            f"open({str(tmp_path / 'new')!r}, 'w')",
        ):
            with pytest.raises(SailplaneError, match="PermissionError"):
                render(python(line))
        with pytest.raises(BlockingIOError):
            listener.accept()
    with pytest.raises(SailplaneError, match="KCL, line 2"):
        render(kcl(f'import file\nfile.write("{tmp_path}/new", "a")'))
    assert not (tmp_path / "new").exists()
