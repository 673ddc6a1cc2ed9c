import zipfile

import pytest

from sailplane.errors import SailplaneError
from sailplane.sandbox.confinement import missing_protections
from sailplane.workflows.project.languages import python

pytestmark = pytest.mark.integration

RUNNER = """from crossplane.function import logging, resource, response
from models.org.example.garden.shed import v1
from function import names

class FunctionRunner:
    async def RunFunction(self, req, context):
        logging.get_logger().info("composing")
        rsp = response.to(req)
        shed = v1.Shed(**resource.struct_to_dict(req.observed.composite.resource))
        resource.update(rsp.desired.resources["a"], v1.Shed(spec={"tool": names.of(shed), "doors": 1}))
        rsp.desired.resources["a"].ready = True
        return rsp
"""
NAMES = """from pathlib import Path

def of(shed):
    return (Path(__file__).parent / "prefix.txt").read_text() + shed.spec.tool
"""


@pytest.mark.parametrize(("sdk", "doors"), [("0.11.0", {}), ("0.13.0", {"doors": 1})])
async def test_crossplanes_layout_runs_as_with_the_sdk_that_it_pins(garden, sdk, doors):
    pyproject = f'[project]\ndependencies = ["crossplane-function-sdk-python=={sdk}"]'
    files = {
        "function/fn.py": RUNNER,
        "function/names.py": NAMES.encode("utf-16"),
        "function/prefix.txt": "my-",
    }
    garden.write({"pyproject.toml": pyproject, **files})
    response = await garden.run()
    item = response.desired.resources["a"]
    assert (item.resource["kind"], item.resource["spec"], item.ready) == (
        "Shed",
        {"tool": "my-rake"} | doors,
        True,
    )
    assert "composing" in response.printed
    assert response.varies is False


async def test_upbounds_layout_runs_an_operation(garden):
    main = """from .model.org.example.garden.shed import v1
from . import names
from crossplane.function import resource

async def operate(req, rsp):
    resource.update(rsp.desired.resources["a"], v1.Shed(spec={"doors": 1}))
    rsp.output["tool"] = names.of(v1.Shed(spec={"tool": "hoe"}))
"""
    garden.write({"main.py": main, "names.py": NAMES, "prefix.txt": "a ", "model": "../../.up/python/models"})
    garden.write({"requirements.txt": "crossplane-function-sdk-python==0.5.0"})
    response = await garden.run()
    assert response.output == {"tool": "a hoe"}
    resource = response.desired.resources["a"].resource
    assert (resource["kind"], resource["spec"]) == ("Shed", {"doors": 1})


async def test_an_error_names_the_file_the_line_and_the_cure(garden):
    garden.write({"main.py": "from . import parts\ndef compose(req, rsp):\n    parts.add()"})
    cases = {
        "1 / 0": "ZeroDivisionError: division by zero\n  2 | 1 / 0",
        "import nope": "Add the package that has it to functions/shed/requirements.txt",
        "import parts": "from . import parts",
        "open('a.txt')": "Path(__file__).parent",
        "from .model.org.example.garden.shed import v1; v1.Spec(doors='hunter' + '2')": "in Spec, doors: ",
    }
    if not missing_protections():
        cases[f"open({str(garden.root / 'apis/xrd.yaml')!r})"] = "PermissionError"
    for line, said in cases.items():
        garden.write({"parts.py": f"def add():\n    {line}"})
        message = await garden.failure()
        assert message.startswith("functions/shed/parts.py:2: ")
        assert said in message
        assert "hunter2" not in message
    garden.write({"parts.py": "\ndef add("})
    with pytest.raises(SailplaneError, match=r"^functions/shed/parts\.py:2: SyntaxError.*a newer Python"):
        await garden.digest()
    garden.write({"main.py": "", "parts.py": ""})
    assert (await garden.failure()).startswith("functions/shed/main.py:1: it must define")
    garden.write({"function/fn.py": "class FunctionRunner:\n  def RunFunction(self, req, _): pass"})
    assert (await garden.failure()).startswith(
        "functions/shed/function/fn.py:2: RunFunction returns NoneType"
    )


async def test_a_wheel_is_installed_once_and_a_source_package_never(garden, tmp_path, monkeypatch):
    (index := tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(index / "rakes-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("rakes.py", "TEETH = 12")
        wheel.writestr("rakes-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: rakes\nVersion: 1.0\n")
        wheel.writestr("rakes-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("rakes-1.0.dist-info/RECORD", "")
    with zipfile.ZipFile(index / "hoes-1.0.zip", "w") as source:
        source.writestr("hoes-1.0/setup.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(index))
    for key in ("a", "b"):
        main = f"import rakes\ndef compose(req, rsp): rsp.context['{key}'] = rakes.TEETH"
        garden.write({"main.py": main, "requirements.txt": "rakes==1.0"})
        assert (await garden.run()).context == {key: 12}
    assert garden.said == ["Installing the wheels that functions/shed/requirements.txt requires: rakes"]
    garden.write({"requirements.txt": "rakes==1.0\nhoes"})
    with pytest.raises(
        SailplaneError, match=r"^functions/shed/requirements\.txt:2: hoes cannot be installed"
    ):
        await garden.digest()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "files",
    [
        {
            "main.py": "from .model.org.example.garden.shed import v1\nspec = v1.Spec()\na = b = v1.Shed(spec=spec)"
        },
        {
            "test/__main__.py": "print(open('items.yaml').read()); exit(0)",
            "items.yaml": "items: [{kind: Shed}]",
        },
    ],
)
async def test_a_tests_folder_gives_its_objects(garden, files):
    folder = garden.write(files, "tests/test-shed")
    assert python.is_test(folder)
    found = await python.test_objects(
        garden.project, folder, garden.models, garden.functions.host.sandbox, garden.settings, print
    )
    assert [each["kind"] for each in found] == ["Shed"]
