"""Values that are known only after an apply, in templates and programs."""

from dataclasses import replace

import pytest

from sailplane.builtin.functions.go_templating import function as go_templating
from sailplane.formats.patches import merged
from sailplane.formats.unknown import SHOWN
from sailplane.pipeline.contract import Item, Response, State
from sailplane.workflows.plan import composites
from tests.workflows.plan.cluster import API, actions, fields, manifest, unknown
from tests.workflows.plan.later import (
    DISK,
    WIDGET,
    XRD,
    of_server,
    patching,
    pipeline,
    planned,
    prepare,
    resource,
    server,
    templating,
    with_server,
)


@pytest.fixture
def cluster(cluster):
    return prepare(cluster)


def once_observed(text):
    return templating(f"{{{{ if $disk }}}}\n{text}\n{{{{ end }}}}")


@pytest.mark.parametrize(
    "expression",
    [
        *(f"$disk.id | {each}" for each in ("b64enc", "sha256sum", "upper", "trunc 1", "trunc -2", "len")),
        'index (splitList ":" $disk.arn) 4',
        'index (splitList "/" $disk.url) 3',
        'index (splitList "/" $disk.handle) 8',
        '(split "/" $disk.handle)._3',
        'regexFind "[0-9]{12}" $disk.arn',
        'regexFind "vol-[^A-Z]+\\\\d(a|b)" $disk.handle',
        'regexMatch "^vol-[0-9a-f]+$" $disk.id',
        "(urlParse $disk.url).host",
        "$disk.handle | b64dec | sha1sum",
        "add $disk.port 1",
        "mod (adler32sum $disk.id | atoi) 2",
        "gt (int $disk.port) 200000",
        "eq (int $disk.port) 3306",
        'ternary "a" "b" $disk.encrypted',
        'eq $disk.state "available"',
        "eq $disk.id $disk.handle",
        'hasPrefix "vol-" $disk.id',
        'has "/data" $disk.paths',
        'get (dict "a" "x" "b" "y") $disk.zone | default "z" | eq "z" | or (eq $disk.zone "a")',
        "len $disk.paths",
        'join "," $disk.paths',
        "(index $disk.mounts 0).host",
        "toJson $disk",
        "keys $disk.tags | first",
        "$xr.metadata.uid | sha256sum | trunc 8",
        "$xr.metadata.uid | trunc 4",
    ],
)
async def test_what_a_template_derives_from_an_unknown_value_is_unknown(cluster, expression):
    text = server(f"value: {{{{ {expression} | toJson }}}}\nname: {{{{ $xr.metadata.name | upper }}}}")
    plan = await planned(cluster, DISK, once_observed(text))
    assert of_server(plan) == {"size": 1, "value": SHOWN, "name": "W"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{{ $now := $disk.state }}\n{{ if eq $now "up" }}\nvalue: 1\n{{ end }}', {"value": SHOWN}),
        (
            '{{ $m := dict "a" "x"\n"b" "y" }}\n{{ $zone := $disk.zone }}\nvalue: "{{ get $m $zone }}"',
            {"value": SHOWN},
        ),
        ("{{ if $disk.encrypted }}\nblock: {a: 1}\n{{ end }}", {"block.a": SHOWN}),
        ("tags: {{ toJson $disk.tags }}", {"tags": SHOWN}),
        ('tags: {{ merge (dict "a" "b") $disk.tags | toJson }}', {"tags": SHOWN}),
        ('tags: {"{{ $disk.id }}": a, b: c}', {f"tags.{SHOWN}": "a", "tags.b": "c"}),
        ("paths: [a, {{ $disk.id }}]", {"paths": ["a", SHOWN]}),
        ('value: {{ if ne $disk.id "" }}set{{ end }}', {"value": "set"}),
    ],
)
async def test_only_the_parts_that_depend_on_an_unknown_value_are_unknown(cluster, text, expected):
    assert of_server(await planned(cluster, DISK, once_observed(server(text)))) == {"size": 1, **expected}


async def test_a_computed_value_keeps_its_form_for_the_next_step(cluster):
    status = '{{ dict "at" (list $disk.id) | toJson | quote }}'
    first = once_observed(f"apiVersion: {API}\nkind: Widget\nstatus: {{text: {status}}}")
    reading = server("value: {{ index (mustFromJson $xr.status.text).at 0 }}")
    second = templating(f'{{{{ if dig "status" "text" "" $xr }}}}\n{reading}{{{{ end }}}}')
    assert of_server(await planned(cluster, DISK, first, second))["value"] == SHOWN


@pytest.mark.parametrize(
    "expression",
    [
        "randAlpha 8",
        "uuidv4",
        "randInt 0 2",
        'randomChoice "a" "b"',
        'now | date "2006-01-02"',
        "now | unixEpoch",
    ],
)
async def test_what_depends_on_chance_or_on_the_time_is_unknown(cluster, expression):
    with_server(cluster, diskId="old")
    plan = await planned(cluster, templating(server(f"diskId: {{{{ {expression} | quote }}}}")))
    assert of_server(plan) == {"diskId": SHOWN}


PASSWORD = """
{{ $old := dig "resources" "secret" "resource" "data" "password" "" .observed }}
apiVersion: v1
kind: Secret
metadata:
  name: s
  namespace: default
  annotations: {gotemplating.fn.crossplane.io/composition-resource-name: secret}
data: {password: {{ $old | default (randAlpha 9 | b64enc) }}}
"""


async def test_a_password_that_is_generated_once_and_read_back_is_unknown(cluster):
    plan = await planned(
        cluster, templating(PASSWORD + server("value: {{ $old | b64dec | sha1sum | quote }}"))
    )
    assert of_server(plan)["value"] == SHOWN and ("create", "Secret default/s") in actions(plan)


async def test_a_random_value_that_is_not_used_changes_nothing(cluster):
    with_server(cluster, diskId="old")
    plan = await planned(cluster, templating(server('diskId: {{ "old" | default (randAlpha 9) }}')))
    assert not plan.unknown and "Server" not in [each.kind for each in plan.changes]


@pytest.mark.parametrize("kind", ["Disk", "Foreign"])
async def test_the_connection_details_of_a_new_resource_are_unknown(cluster, kind):
    disk = resource("disk", kind, spec={"writeConnectionSecretToRef": {"namespace": "default", "name": "c"}})
    text = server(
        'value: {{ index .observed.resources.disk.connectionDetails "attribute.key" | b64dec | upper }}'
    )
    assert of_server(await planned(cluster, patching(disk), once_observed(text)))["value"] == SHOWN


@pytest.mark.parametrize("condition", ["$disk.encrypted", 'ne $disk.state "gone"', 'eq $disk.state "up"'])
async def test_a_resource_that_may_be_dropped_is_named_and_not_deleted(cluster, condition):
    with_server(cluster)
    text = "{{ $keep := true }}{{ if $disk }}{{ $keep = CONDITION }}{{ end }}\n{{ if $keep }}\n"
    plan = await planned(
        cluster, DISK, templating(text.replace("CONDITION", condition) + server("") + "{{ end }}")
    )
    assert "whether and how it composes server" in unknown(plan)
    assert {each.kind for each in plan.changes if each.in_cloud} == {"Disk"}


@pytest.mark.parametrize("names", ["$disk.paths", "list $disk.id"])
async def test_a_resource_that_an_unknown_name_may_keep_is_named_and_not_deleted(cluster, names):
    with_server(cluster, "old")
    text = '{{ $all := list "old" }}{{ if $disk }}{{ $all = NAMES }}{{ end }}{{ range $all }}\n'
    plan = await planned(
        cluster, DISK, templating(text.replace("NAMES", names) + server("", "{{ . }}") + "{{ end }}")
    )
    assert "whether it still composes old" in unknown(plan)
    assert not {"delete", "hold"} & {each.action for each in plan.changes}


async def test_a_resource_whose_labels_are_unknown_as_a_whole_is_named(cluster):
    text = server("").replace("metadata:\n", "metadata:\n  labels: {{ toJson $disk.tags }}\n")
    assert "whether and how it composes server" in unknown(await planned(cluster, DISK, once_observed(text)))


async def test_objects_that_are_required_by_an_unknown_name_are_not_planned(cluster):
    text = """apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ExtraResources
requirements: {it: {apiVersion: v1, kind: Secret, namespace: default, matchName: {{ $disk.id }}}}"""
    assert "which objects it requires depends" in unknown(await planned(cluster, DISK, once_observed(text)))


async def test_a_template_that_fails_whatever_the_value_is_reported(cluster):
    plan = await planned(cluster, DISK, once_observed('{{ fail (printf "no use for %s" $disk.id) }}'))
    assert f"no use for {SHOWN}" in unknown(plan)


async def test_an_xr_without_unknown_values_runs_its_template_once_a_round(cluster, monkeypatch):
    with_server(cluster)
    runs, rounds, run, decide = [], [], go_templating.run, composites.decide
    monkeypatch.setattr(go_templating, "run", lambda *given, host: runs.append(1) or run(*given, host))
    monkeypatch.setattr(
        composites, "decide", lambda *given, **more: rounds.append(1) or decide(*given, **more)
    )
    assert of_server(await planned(cluster, templating(server("diskId: a")))) == {"diskId": "a"}
    assert len(runs) == len(rounds)


def with_function(monkeypatch, compute):
    """Has every step run a function of which nothing is known, as of one over gRPC."""

    async def function(request):
        desired = {"disk": Item(manifest("Disk", "d"))} if compute.__code__.co_argcount else {}
        if not desired:
            desired["server"] = Item(manifest("Server", "s", size=1, diskId=compute()))
        elif disk := request.observed.resources.get("disk"):
            value = compute(disk.resource["status"]["atProvider"]) if "status" in disk.resource else "-"
            desired["server"] = Item(manifest("Server", "s", value=value))
        return Response(replace(State(), resources=desired))

    async def find(*_):
        return function

    monkeypatch.setattr(composites, "planned_function", find)


async def test_what_any_function_derives_from_an_unknown_value_is_unknown(cluster, monkeypatch):
    with_function(monkeypatch, lambda disk: int(disk["arn"].split(":")[4]) + disk["port"])
    assert of_server(await planned(cluster, DISK)) == {"value": SHOWN}


async def test_what_any_function_draws_by_chance_is_unknown(cluster, monkeypatch):
    with_server(cluster)
    numbers = iter(range(1000))
    with_function(monkeypatch, lambda: str(next(numbers)))
    assert of_server(await planned(cluster, DISK)) == {"diskId": SHOWN}


def kcl(expression):
    source = f"""import datetime
import regex
disk = option("params").ocds?.disk?.Resource?.status?.atProvider
sizes = {{small = 1, large = 2}}
value = {expression} if disk else None
items = [{{apiVersion = "{API}", kind = "Server", metadata.name = "s", spec.forProvider = {{size = 1, value = value}}}}]
"""
    return "kcl", {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": source}}


def python(expression):
    script = f"""import datetime, random, re
from crossplane.function import resource
def compose(req, rsp):
    if "disk" in req.observed.resources and "status" in req.observed.resources["disk"].resource:
        disk = resource.struct_to_dict(req.observed.resources["disk"].resource)["status"]["atProvider"]
        spec = {{"forProvider": {{"size": 1, "value": {expression}}}}}
        rsp.desired.resources["s"].resource.update({{"apiVersion": "{API}", "kind": "Server", "spec": spec}})
"""
    return "python", {"apiVersion": "python.fn.crossplane.io/v1beta1", "kind": "Script", "script": script}


@pytest.mark.integration
@pytest.mark.parametrize(
    "step",
    [
        kcl('disk.arn.split(":")[4] + str(disk.port + 1)'),
        kcl("sizes[disk.state]"),
        kcl("datetime.date()"),
        python('re.match(r"vol-(\\d+)", disk["handle"]).group(1)'),
        python("str(datetime.datetime.now().date())"),
        python("random.choice([1, 2])"),
    ],
)
async def test_what_a_program_derives_from_an_unknown_value_is_unknown(cluster, step):
    assert of_server(await planned(cluster, DISK, step)) == {"size": 1, "value": SHOWN}


async def test_a_cel_filter_on_an_unknown_value_is_named(cluster):
    with_server(cluster)
    disk = "observed.resources.disk.resource"
    expression = (
        f'!has(observed.resources.disk) || !has({disk}.status) || {disk}.status.atProvider.state == "up"'
    )
    filters = {"kind": "Filters", "filters": [{"name": "server", "expression": expression}]}
    plan = await planned(cluster, DISK, templating(server("")), ("cel-filter", filters))
    assert "whether and how it composes server" in unknown(plan)
    assert "Server" not in [each.kind for each in plan.changes]


async def test_two_plans_of_the_same_files_are_equal(cluster):
    text = server("a: {{ randAlpha 5 }}\nb: {{ $xr.metadata.uid | sha1sum | quote }}")
    files = XRD, pipeline(DISK, templating(text), ("auto-ready", None)), merged(WIDGET, {})
    assert await cluster.plan(*files) == await cluster.plan(*files)


async def test_resources_whose_names_are_computed_from_an_unknown_value_are_planned(cluster):
    names = (f"a{{{{ $xr.metadata.uid | {each} | trunc 9 }}}}" for each in ("sha1sum", "sha256sum"))
    text = "".join(server(f"diskId: d{at}", name) for at, name in enumerate(names))
    plan = await planned(cluster, templating(text), ("auto-ready", None))
    made = [each for each in plan.changes if each.kind == "Server"]
    assert not plan.unknown and sorted(fields(each.fields)["diskId"][1] for each in made) == ["d0", "d1"]


async def test_the_usages_of_a_sequence_of_new_resources_are_planned(cluster):
    rules = {"kind": "Input", "enableDeletionSequencing": True, "rules": [{"sequence": ["disk", "server"]}]}
    plan = await planned(cluster, DISK, templating(server("")), ("auto-ready", None), ("sequencer", rules))
    made = [each.kind for each in plan.changes if each.parent]
    assert not plan.unknown and sorted(made) == ["ClusterUsage", "Disk", "Server"]
