"""These programs import only the standard library, so that no module is fetched."""

import shutil

import pytest

from sailplane.errors import SailplaneError
from sailplane.workflows.project.languages import go

MODULE = "module example.org/shed\n\ngo 1.21\n"
needs_go = pytest.mark.skipif(not shutil.which("go"), reason="there is no go")


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    monkeypatch.setenv("GOPROXY", "off")


async def test_a_missing_toolchain_says_so(garden, monkeypatch):
    monkeypatch.setenv("PATH", "")
    garden.write({"go.mod": MODULE})
    with pytest.raises(SailplaneError, match=r"functions/shed/go\.mod:1: .*no `go` on the PATH"):
        await garden.digest()


@needs_go
@pytest.mark.parametrize("path", ["../../../lib", "/usr/lib", "../gone"])
async def test_a_replacement_outside_the_project_is_refused(garden, path):
    garden.write({"go.mod": f"{MODULE}replace (\n\texample.org/lib => {path} // ours\n)"})
    with pytest.raises(SailplaneError, match=r"functions/shed/go\.mod:5: .*within the project"):
        await garden.digest()


@needs_go
@pytest.mark.integration
async def test_only_a_change_is_built_and_errors_name_the_projects_files(garden):
    main = 'package main\nimport "example.org/lib"\nfunc main() {\n\tpanic(lib.Tool)\n}'
    required = "require example.org/lib v0.0.0\nreplace example.org/lib => ../../lib\n"
    garden.write({"go.mod": MODULE + required, "main.go": main})
    garden.write({"go.mod": "module example.org/lib\n", "lib.go": 'package lib\nconst Tool = "rake"'}, "lib")
    before = sorted(garden.root.rglob("*"))
    for _ in range(2):
        assert await garden.failure() == "functions/shed/main.go:4: panic: rake"
    assert len(garden.said) == 1
    assert sorted(garden.root.rglob("*")) == before
    garden.write({"lib.go": "package lib\nconst Tool = hoe"}, "lib")
    with pytest.raises(SailplaneError, match=r"^lib/lib\.go:2:14: undefined: hoe"):
        await garden.digest()
    garden.write({"main.go": 'package main\nimport _ "example.org/nope"'})
    with pytest.raises(SailplaneError, match=r"(?s)^functions/shed/main\.go:2:8: .*go get example.org/nope"):
        await garden.digest()


@needs_go
@pytest.mark.integration
async def test_a_tests_folder_prints_its_objects(garden):
    main = 'package main\nimport "syscall"\nfunc main() { syscall.Write(1, []byte("items: [{kind: Shed}]")) }'
    folder = garden.write({"go.mod": MODULE, "main.go": main}, "tests/test-shed")
    assert await go.test_objects(garden.project, folder, garden.models, garden.settings, print) == [
        {"kind": "Shed"}
    ]
