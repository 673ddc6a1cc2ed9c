"""Input that works in a function's own image works here too, with a warning."""

from base64 import b64encode
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sailplane.builtin.functions.inputs import TOLERATED
from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.pipeline.contract import Item, Request, Severity, State
from tests.support.functions import builtin

CASES = Path(__file__).parent / "cases"
XR = {"apiVersion": "a.org/v1", "kind": "Shed", "metadata": {"name": "north"}, "spec": {"tool": "rake"}}
SPECIAL = "---\napiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\n"
NAMED = '---\nmetadata:\n  annotations:\n    {{ setResourceNameAnnotation "a" }}\n'


async def run(function, given, observed=None, resources=None):
    name, _, tag = function.partition(":")
    given = yaml.load(given) if isinstance(given, str) else given
    request = Request(observed or State(Item(XR)), State(), given, resources=resources or {})
    return await builtin(name, tag or "latest")(request)


async def expand(template, observed=None, **more):
    return await run(
        "go-templating", {"source": "Inline", "inline": {"template": template}, **more}, observed
    )


def warnings(response):
    assert all((each.severity, each.reason) == (Severity.WARNING, TOLERATED) for each in response.results)
    return "\n".join(each.message for each in response.results)


@pytest.mark.parametrize(
    ("folder", "file", "data", "warning"),
    [
        ("template-connection-details", "composition.yaml", None, "data.key has no value yet"),
        (
            "template-b64dec-and-ttl",
            "composition.yaml",
            {"text": "illegal base64 data at input byte 4"},
            "line 4: b64dec: the text is not base64",
        ),
        ("template-b64dec-and-ttl", "ttl.yaml", None, "ttl is invalid"),
    ],
)
def test_templates_of_public_repositories_render(folder, file, data, warning):
    result = CliRunner().invoke(app, ["render", str(CASES / folder / "xr.yaml"), str(CASES / folder / file)])
    assert result.exit_code == 0, result.output
    _, notes = (each.value for each in yaml.read_documents(result.stdout_bytes, "output"))
    assert (notes["kind"], notes.get("data")) == ("ConfigMap", data)
    assert warning in result.stderr


async def test_only_details_that_are_base64_are_published():
    data = "data: {good: aGk=, later: {{ .nope }}, none: null, cut: aGk=hunter2, number: 1234}"
    response = await expand(f"{SPECIAL}kind: CompositeConnectionDetails\n{data}")
    assert response.desired.composite.connection_details == {"good": b"hi"}
    assert len(response.results) == 4
    assert "hunter2" not in warnings(response)


@pytest.mark.parametrize(
    ("call", "result"),
    [
        *(
            (f'b64dec "{text}"', f"illegal base64 data at input byte {offset}")
            for text, offset in (
                ("rakes", 4),
                ("QQ=", 3),
                ("QQ=x", 2),
                ("QQ==\\nx", 5),
                ("rake=", 4),
                ("aGk==", 4),
            )
        ),
        *(
            (f'b32dec "{text}"', f"illegal base32 data at input byte {offset}")
            for text, offset in (("AAa", 2), ("AA", 0), ("AA=", 3), ("AA==A===", 3), ("AAA=====", 3))
        ),
        ("chunk -2 (list 1 2)", "[]"),
        pytest.param('htpasswd "a:b" "c"', "invalid username: a:b", marks=pytest.mark.integration),
    ],
)
async def test_sprigs_errors_are_values(call, result):
    response = await expand(f'{NAMED}kind: Note\ntext: "{{{{ {call} }}}}"')
    assert response.desired.resources["a"].resource["text"] == result
    assert warnings(response).startswith(f"template, line 6: {call.split()[0]}: ")


async def test_base32_may_have_too_much_padding():
    response = await expand(NAMED + 'kind: Note\ntext: {{ b32dec "ME=======" }}')
    assert response.desired.resources["a"].resource["text"] == "a"


async def test_an_errors_text_reaches_no_secret_and_no_secret_a_warning():
    template = f"""{{{{ $url := printf "db://%s" (b64dec "hunter2!") }}}}
{NAMED}apiVersion: v1
kind: Secret
data: {{new: {{{{ b64enc $url }}}}, good: aGk=}}
stringData: {{old: "{{{{ $url }}}}"}}
{SPECIAL}kind: CompositeConnectionDetails
data: {{new: {{{{ b64enc $url }}}}, old: {{{{ b64enc $url }}}}}}"""
    observed = State(Item(XR, {"old": b"live"}), {"a": Item({"data": {"old": "bGl2ZQ=="}})})
    response = await expand(template, observed)
    secret = response.desired.resources["a"].resource
    assert (secret["data"], secret["stringData"]) == ({"good": "aGk=", "old": "bGl2ZQ=="}, {})
    assert response.desired.composite.connection_details == {"old": b"live"}
    assert warnings(response).count("would hold the text of an error") == 4
    assert "hunter2" not in warnings(response)


@pytest.mark.parametrize("change", ["trunc 12", "sha256sum | trunc 16", "upper", 'replace " " ""'])
async def test_a_password_that_is_made_from_an_errors_text_reaches_no_secret(change):
    values = (
        f'{{made: "{{{{ b64dec "!" | {change} }}}}", other: {{{{ b64dec "!" | coalesce "long enough" }}}}}}'
    )
    response = await expand(f"{NAMED}apiVersion: v1\nkind: Secret\nstringData: {values}")
    assert response.desired.resources["a"].resource["stringData"] == {"other": "long enough"}


async def test_bytes_that_are_no_text_survive_decoding_and_encoding():
    data = f'data: {{store: {{{{ b64dec "{b64encode(bytes(range(256))).decode()}" | b64enc }}}}}}'
    response = await expand(f"{SPECIAL}kind: CompositeConnectionDetails\n{data}")
    assert response.desired.composite.connection_details == {"store": bytes(range(256))}


@pytest.mark.parametrize("mistake", ["{{ $nope = 1 }}", '{{ "a" "b" }}'])
async def test_a_mistake_that_go_finds_only_when_it_gets_there(mistake):
    assert "line 1: this fails once it is reached" in warnings(
        await expand(f"{{{{ if false }}}}{mistake}{{{{ end }}}}")
    )
    with pytest.raises(SailplaneError, match="line 1"):
        await expand(mistake)


async def test_warnings_are_few_however_many_mistakes_there_are():
    response = await expand('{{ range until 3 }}{{ $_ := b64dec "!" }}{{ end }}\n' * 50)
    assert len(response.results) == 21


async def test_a_lone_delimiter_and_a_nameless_condition_are_ignored():
    response = await expand(
        SPECIAL + "kind: ClaimConditions\nconditions: [{reason: {{ `A` }} }]", delims={"left": "<"}
    )
    assert (len(response.results), response.conditions) == (2, [])


async def test_the_last_of_two_namespaced_requirements_counts():
    wanted = (
        SPECIAL + "kind: ExtraResources\nrequirements: {a: {apiVersion: v1, kind: Secret, namespace: %s}}\n"
    )
    response = await expand(wanted % "one" + wanted % "two")
    assert response.requirements.resources["a"].namespace == "two"
    assert "only the last counts" in warnings(response)
    with pytest.raises(SailplaneError, match="required twice"):
        await expand(wanted % "null" + wanted % "two")


@pytest.mark.parametrize(
    ("old", "new", "given"),
    [
        ("go-templating:v0.4.1", "v0.5.0", "{source: Inline, inline: {template: '#', nope: 1}}"),
        ("auto-ready:v0.6.7", "v0.7.0", "{nope: 1, ttl: soon}"),
        ("sequencer:v0.3.0", "v0.4.0", "rules: [{nope: 1}]"),
        ("patch-and-transform:v0.3.0", "v0.4.0", "resources: [{name: a, base: {kind: A}, nope: 1}]"),
        ("environment-configs:v0.0.4", "v0.0.5", "spec: {nope: 1}"),
        ("dummy:v0.3.0", "v0.4.0", "{response: {}, nope: 1}"),
    ],
)
async def test_an_unknown_field_is_an_error_from_the_release_that_refuses_it(old, new, given):
    assert "nope is not a known field, and is ignored" in warnings(await run(old, given))
    with pytest.raises(SailplaneError, match="nope is not a known field"):
        await run(f"{old.partition(':')[0]}:{new}", given)


@pytest.mark.integration
async def test_python_ignores_unknown_fields():
    response = await run("python", {"script": "def compose(req, rsp): pass", "sizes": [1]})
    assert "sizes is not a known field" in warnings(response)


def selecting(label):
    return f"spec: {{environmentConfigs: [{{type: Selector, selector: {{matchLabels: [{label}]}}}}]}}"


@pytest.mark.parametrize(
    ("function", "given", "warning"),
    [
        ("auto-ready", "celHealthCheckCustomization: {a: ''}", "a is empty"),
        ("auto-ready", "celHealthCheckCustomizationFrom: a..b", "It is ignored"),
        ("cel-filter", "filters: [{expression: 'false'}]", "name is missing"),
        ("sequencer", "{enableDeletionSequencing: true, usageVersion: v3, rules: [{}]}", "It counts as v2"),
        ("environment-configs", "spec: {environmentConfigs: [{type: reference}]}", "source is ignored"),
        (
            "environment-configs",
            "spec: {policy: {resolution: optional}, environmentConfigs: [{ref: {name: a}}]}",
            "It counts as Required",
        ),
        ("environment-configs", selecting("{key: a, type: Constant}"), "label is left out"),
        (
            "environment-configs",
            selecting("{key: a, valueFromFieldPath: a..b, fromFieldPathPolicy: Optional}"),
            "label is left out",
        ),
        (
            "extra-resources",
            "spec: {extraResources: [&a {apiVersion: v1, kind: A, ref: {name: a}}, *a]}",
            "only the last counts",
        ),
    ],
)
async def test_the_small_functions(function, given, warning):
    assert warning in warnings(await run(function, given))


async def test_dummy_takes_the_protocols_own_names():
    response = await run(
        "dummy", "response: {desired: {composite: {connection_details: {a: aGk=}, ready: 1}}}"
    )
    assert response.desired.composite == Item({}, {"a": b"hi"}, True)


@pytest.mark.parametrize(
    "patch",
    [
        "{fromFieldPath: SOURCE, toFieldPath: 'a[b'}",
        "{fromFieldPath: SOURCE, transforms: [{type: string, string: {type: Convert, convert: Upper}}]}",
        "{fromFieldPath: SOURCE, transforms: [{type: string, string: {type: Regexp, regexp: {match: a, group: 1}}}]}",
        "{fromFieldPath: SOURCE, transforms: [{type: match, match: "
        "{patterns: [{literal: a}], fallbackTo: Input, fallbackValue: b}}]}",
        "{type: CombineFromComposite, toFieldPath: a, transforms: [{}], "
        "combine: {strategy: string, string: {fmt: '%s'}, variables: [{fromFieldPath: SOURCE}]}}",
    ],
)
async def test_a_patch_that_upstream_checks_late_fails_only_once_it_has_a_value(patch):
    given = f"resources: [{{name: a, base: {{kind: A}}, patches: [{patch}]}}]"
    response = await run("patch-and-transform", given.replace("SOURCE", "spec.unset"))
    assert response.desired.resources["a"].resource == {"kind": "A"}
    assert "It fails once it is used" in warnings(response)
    with pytest.raises(SailplaneError, match=r'resource "a", patches\[0\]'):
        await run("patch-and-transform", given.replace("SOURCE", "spec.tool"))


async def test_a_malformed_path_publishes_no_detail_and_makes_nothing_ready():
    given = """resources:
- name: a
  base: {kind: A}
  connectionDetails: [{name: a, type: FromFieldPath, fromFieldPath: a..b}]
  readinessChecks: [{type: NonEmpty, fieldPath: a..b}]"""
    response = await run("patch-and-transform", given, State(Item(XR), {"a": Item({"a": {"b": "c"}})}))
    assert (response.desired.composite.connection_details, response.desired.resources["a"].ready) == (
        {},
        None,
    )
    assert [each.severity for each in response.results] == [Severity.WARNING] * 3
