import copy
import re

import pytest

from sailplane.builtin.functions.patch_and_transform.function import ENVIRONMENT_KEY, run
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import load
from sailplane.pipeline.contract import Item, Request, Severity, State

READY = {"conditions": [{"type": "Ready", "status": "True"}]}
REQUIRED = (
    "patches: [{fromFieldPath: status.netId, toFieldPath: spec.netId, policy: {fromFieldPath: Required}}]"
)


async def render(template="", spec=None, *, base=None, observed=None, more="", desired=None, context=None):
    """Runs one template, `db`, twice: neither the request nor the cached input may be changed by a run."""
    resource = {"name": "db", "base": {"kind": "Part", "spec": base or {}}, **(load(template) or {})}
    xr = {"apiVersion": "lab.example.org/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": spec or {}}
    request = Request(
        State(Item(xr), {"db": Item(observed, {"password": b"pw"})} if observed else {}),
        desired or State(),
        {"resources": [resource], **(load(more) or {})},
        context or {},
    )
    before = copy.deepcopy(request)
    response = copy.deepcopy(await run(request))
    assert await run(request) == response
    assert request == before
    return response


def db_spec(response):
    return response.desired.resources["db"].resource["spec"]


async def test_keys_with_dots_or_an_asterisk():
    template = """
    patches:
    - {fromFieldPath: spec.host, toFieldPath: 'spec.files[app.conf].host'}
    - {fromFieldPath: spec.host, toFieldPath: 'spec.quoted["a.b/c"]'}
    - {fromFieldPath: spec.host, toFieldPath: 'spec.dot[.hidden]'}
    - {fromFieldPath: spec.host, toFieldPath: 'spec.routes[*].to'}
    - {fromFieldPath: spec.absent}
    """
    response = await render(template, {"host": "h1"}, base={"routes": {"*": {"to": 0}, "api": {"to": 0}}})
    assert db_spec(response) == {
        "files": {"app.conf": {"host": "h1"}},
        "quoted": {"a.b/c": "h1"},
        "dot": {".hidden": "h1"},
        "routes": {"*": {"to": "h1"}, "api": {"to": "h1"}},
    }
    assert not response.results


async def test_a_missing_required_source_holds_back_a_new_resource():
    response = await render(REQUIRED)
    assert (response.desired.resources, response.desired.composite.ready) == ({}, False)
    assert [result.severity for result in response.results] == [Severity.WARNING]
    assert "status" in response.results[0].message


@pytest.mark.parametrize("live", [{}, {"netId": "net-1"}])
async def test_a_missing_required_source_takes_nothing_from_a_live_resource(live):
    response = await render(REQUIRED, observed={"metadata": {"name": "db-x"}, "spec": live})
    assert response.desired.resources["db"].resource == {
        "kind": "Part",
        "metadata": {"name": "db-x"},
        "spec": live,
    }
    assert [result.severity for result in response.results] == [Severity.WARNING]


async def test_every_direction():
    def combine(type_, source, target):
        variables = f"[{{fromFieldPath: {source}}}, {{fromFieldPath: kind}}]"
        how = f"{{strategy: string, variables: {variables}, string: {{fmt: '%v/%s'}}}}"
        return f"{{type: {type_}, toFieldPath: {target}, combine: {how}}}"

    template = f"""
    patches:
    - {{type: PatchSet, patchSetName: common}}
    - {{type: ToCompositeFieldPath, fromFieldPath: status.id}}
    - {{type: ToEnvironmentFieldPath, fromFieldPath: status.id, toFieldPath: id}}
    - {{type: FromEnvironmentFieldPath, fromFieldPath: size, toFieldPath: spec.copy}}
    - {combine("CombineFromComposite", "spec.size", "spec.a")}
    - {combine("CombineFromEnvironment", "tier", "spec.b")}
    - {combine("CombineToComposite", "status.id", "status.c")}
    - {combine("CombineToEnvironment", "status.id", "d")}
    """
    more = """
    patchSets: [{name: common, patches: [{fromFieldPath: spec.size}]}]
    environment:
      patches:
      - {fromFieldPath: spec.size, toFieldPath: size}
      - {type: ToCompositeFieldPath, fromFieldPath: tier, toFieldPath: status.tier}
    """
    observed, context = (
        {"kind": "Part", "status": {"id": "i"}},
        {ENVIRONMENT_KEY: {"tier": "gold"}, "other": 1},
    )
    response = await render(template, {"size": 2}, observed=observed, more=more, context=context)
    assert db_spec(response) == {"size": 2, "copy": 2, "a": "2/Widget", "b": "gold/Environment"}
    assert response.desired.composite.resource["status"] == {"tier": "gold", "id": "i", "c": "i/Part"}
    assert response.context[ENVIRONMENT_KEY].items() >= {"size": 2, "id": "i", "d": "i/Part"}.items()
    assert response.context["other"] == 1


@pytest.mark.parametrize(
    ("policy", "merged"),
    [
        ("toFieldPath: Replace", {"both": "new", "list": [2]}),
        ("toFieldPath: MergeObjects", {"own": 1, "both": "old", "list": [1]}),
        ("toFieldPath: MergeObjectsAppendArrays", {"own": 1, "both": "old", "list": [1, 2]}),
        ("toFieldPath: ForceMergeObjects", {"own": 1, "both": "new", "list": [2]}),
        ("toFieldPath: ForceMergeObjectsAppendArrays", {"own": 1, "both": "new", "list": [1, 2]}),
        ("toFieldPath: MergeObject", {"own": 1, "both": "old", "list": [1]}),
        ("mergeOptions: {keepMapValues: true, appendSlice: true}", {"own": 1, "both": "old", "list": [1, 2]}),
    ],
)
async def test_merge_policies(policy, merged):
    template = f"patches: [{{fromFieldPath: spec.v, policy: {{{policy}}}}}]"
    base = {"v": {"own": 1, "both": "old", "list": [1]}}
    assert db_spec(await render(template, {"v": {"both": "new", "list": [2]}}, base=base)) == {"v": merged}


async def test_appending_skips_what_the_list_has():
    template = "patches: [{fromFieldPath: spec.v, policy: {toFieldPath: AppendArray}}]"
    assert db_spec(await render(template, {"v": ["b", "c"]}, base={"v": ["a", "b"]})) == {
        "v": ["a", "b", "c"]
    }


async def test_without_a_base_it_patches_an_earlier_steps_resource():
    desired = State(
        resources={"db": Item({"kind": "Part", "spec": {"a": 1}}), "other": Item({"kind": "Part"})}
    )
    response = await render("{base: null, patches: [{fromFieldPath: spec.b}]}", {"b": 2}, desired=desired)
    assert (db_spec(response), list(response.desired.resources)) == ({"a": 1, "b": 2}, ["db", "other"])


@pytest.mark.parametrize(
    ("checks", "ready", "warnings"),
    [
        ("", True, 0),
        ("{type: None}", True, 0),
        ("{type: NonEmpty, fieldPath: status.text}, {type: NonEmpty, fieldPath: status.absent}", None, 0),
        ("{type: MatchString, fieldPath: status.text, matchString: up}", True, 0),
        ("{type: MatchInteger, fieldPath: status.count, matchInteger: 0}", True, 0),
        ("{type: MatchTrue, fieldPath: status.flag}", None, 0),
        ("{type: MatchFalse, fieldPath: status.flag}", True, 0),
        ("{type: MatchFalse, fieldPath: status.count}", None, 1),
        ("{type: MatchCondition, matchCondition: {type: Synced, status: 'True'}}", None, 0),
    ],
)
async def test_readiness(checks, ready, warnings):
    observed = {"status": {**READY, "text": "up", "count": 0, "flag": False}}
    response = await render(f"readinessChecks: [{checks}]", observed=observed)
    assert (response.desired.resources["db"].ready, len(response.results)) == (ready, warnings)


async def test_connection_details_and_the_secret_of_a_v2_xr():
    template = """
    connectionDetails:
    - {name: user, type: FromValue, value: admin}
    - {name: pass, type: FromConnectionSecretKey, fromConnectionSecretKey: password}
    - {name: port, type: FromFieldPath, fromFieldPath: status.port}
    - {name: later, type: FromFieldPath, fromFieldPath: status.absent}
    """
    more = (
        "writeConnectionSecretToRef: {namespace: ns, patches: [{fromFieldPath: spec.to, toFieldPath: name}]}"
    )
    observed = {"status": {"port": 5432}}
    legacy = (await render(template, observed=observed, more=more)).desired
    assert legacy.composite.connection_details == {"user": b"admin", "pass": b"pw", "port": b"5432"}
    assert list(legacy.resources) == ["db"]
    modern = (await render(template, {"crossplane": {}, "to": "conn"}, observed=observed, more=more)).desired
    secret = modern.resources["w-connection-secret"].resource
    assert (secret["metadata"], secret["data"]["pass"]) == ({"name": "conn", "namespace": "ns"}, "cHc=")


async def test_a_repeated_name_is_reported():
    response = await render(more="resources: [{name: db, base: {kind: A}}, {name: db, base: {kind: B}}]")
    assert 'two resources are named "db"' in response.results[0].message


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (
            "patches: [{fromFieldPath: a}, {toFieldPath: a}]",
            'resource "db", patches[1].fromFieldPath is required',
        ),
        ("patches: [{fromFieldpath: a}]", "is not a known field; did you mean fromFieldPath?"),
        ("patches: [{fromFieldPath: 'a..b'}]", "patches[0].fromFieldPath is invalid"),
        ("patches: [{type: PatchSet, patchSetName: x}]", "patchSetName cannot be 'x'; none is defined"),
        ("patches: [oops]", "item 0 is a string"),
        ("patches: [{fromFieldPath: kind, toFieldPath: 'spec.a[*]'}]", "matches nothing"),
        ("patches: [{fromFieldPath: kind, toFieldPath: 'spec.a[99999999]'}]", "above the limit"),
        ("patches: [{fromFieldPath: kind, transforms: [{type: map, map: {a: b}}]}]", "on kind ('Widget')"),
        ("readinessChecks: [{type: MatchCondition, matchCondition: {status: True}}]", "quote it"),
        ("base: null", "has no base"),
    ],
)
async def test_errors_say_where(template, message):
    with pytest.raises(SailplaneError, match=re.escape(message)):
        await render(template)


async def test_errors_do_not_quote_a_composed_resource():
    template = """
    patches: [{type: ToCompositeFieldPath, fromFieldPath: data.pw, transforms: [{type: map, map: {a: b}}]}]
    """
    with pytest.raises(SailplaneError, match=r"data\.pw") as caught:
        await render(template, observed={"data": {"pw": "hunter2"}})
    assert "hunter2" not in str(caught.value)


async def test_environment_patches_under_their_early_names():
    more = """
    environment:
      patches:
      - type: CombineToEnvironment
        toFieldPath: a
        combine: {strategy: string, variables: [{fromFieldPath: kind}], string: {fmt: '<%s>'}}
      - type: CombineFromEnvironment
        toFieldPath: status.b
        combine: {strategy: string, variables: [{fromFieldPath: a}], string: {fmt: '(%s)'}}
    """
    assert (await render(more=more)).desired.composite.resource["status"] == {"b": "(<Widget>)"}
