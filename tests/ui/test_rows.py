"""What the page is told about one object."""

import pytest

from sailplane.api.conditions import NOT_THERE_YET, RECONCILE_PAUSED
from sailplane.api.objects import GVK, Resource
from sailplane.clock import parse_timestamp
from sailplane.managed.contract import ManagedKind, Reference
from sailplane.ui.commands import Commands
from sailplane.ui.health import PATIENCE
from sailplane.ui.links import Link
from sailplane.ui.masking import masked
from sailplane.ui.rows import row_of
from tests.support import objects as k

CREATED = "2026-01-01T00:00:00Z"
NET = GVK("example.org", "v1", "Net")
TO_NET = Reference(("nics", "*"), "netId", "netIdRef", "netIdSelector", False, NET, "status.atProvider.id")
HOST = ManagedKind(GVK("example.org", "v1", "Host"), None, references=[TO_NET])


def thing(kind="Host", namespace="", *, conditions=(), annotations=None, observed=None, **parameters):
    status = {"conditions": list(conditions), "atProvider": observed or {}}
    spec = {"forProvider": parameters}
    obj = k.make("example.org/v1", kind, "a", namespace, annotations=annotations, spec=spec, status=status)
    obj["metadata"]["creationTimestamp"] = CREATED
    return obj


def row(obj, category="managed", kind=None):
    return row_of(
        masked(obj), Resource(GVK.of(obj), "", False, categories=(category,)), category, kind, Commands()
    )


def said(type_, status, message="", reason="Some"):
    return {"type": type_, "status": status, "reason": reason, "message": message}


@pytest.mark.parametrize(
    ("message", "level", "is_patient"),
    [
        (f"Cannot resolve netIdRef: Net b {NOT_THERE_YET}.", "waiting", False),
        ("Cannot resolve netIdSelector: it selects any labels, and there is no such Net.", "failing", True),
        ("net: the cluster does not serve Net in example.org/v1.", "failing", True),
        ("ProviderConfig default does not exist. Create it.", "failing", True),
        ("The range is not valid.", "failing", False),
    ],
)
def test_only_something_missing_is_waited_for(message, level, is_patient):
    health = row(thing(conditions=[said("Synced", "False", message)])).health
    until = parse_timestamp(CREATED).timestamp() + PATIENCE
    assert (health.level, health.waits_until) == (level, until if is_patient else 0)


@pytest.mark.parametrize(
    ("category", "condition", "level"),
    [
        ("managed", said("Ready", "False", "The cloud reports the state CREATE_FAILED."), "failing"),
        ("managed", said("Ready", "False", "The cloud reports the state creating."), "waiting"),
        ("other", said("Failed", "True"), "failing"),
        ("other", said("Failed", "False"), "ready"),
        ("other", said("Progressing", "False", reason="ProgressDeadlineExceeded"), "failing"),
    ],
)
def test_a_resource_can_fail_while_it_is_synced(category, condition, level):
    assert row(thing(conditions=[said("Synced", "True"), condition]), category).health.level == level


def test_a_pause_is_no_failure():
    paused = said("Synced", "False", RECONCILE_PAUSED.message, RECONCILE_PAUSED.reason)
    assert row(thing(conditions=[paused])).health.level == "paused"


@pytest.mark.parametrize(
    ("cause", "is_failure"),
    [
        ("The range is not valid.", True),
        (f"Net b {NOT_THERE_YET}.", False),
        (RECONCILE_PAUSED.message, False),
    ],
)
def test_a_ready_xr_reports_an_error_from_beneath(cause, is_failure):
    conditions = [said("Ready", "True"), said("Synced", "True", f"Unsynced resources: h\nh: Host h: {cause}")]
    health = row(thing("Stack", conditions=conditions), "composite").health
    assert (health.level, health.failure_beneath) == ("ready", f"h: Host h: {cause}" * is_failure)


def test_references_and_selectors_become_links():
    selector = {"matchLabels": {"tier": "a"}}
    nics = [
        {"netIdRef": {"name": "b"}},
        {"netIdSelector": selector},
        {"netIdSelector": selector, "netId": "n-1"},
    ]
    assert row(thing(namespace="team", nics=nics), kind=HOST).links == [
        Link("nics[0].netId", "Net.example.org", "team", "b"),
        Link("nics[1].netId", "Net.example.org", "team", "", selector),
    ]


def test_another_providers_references_are_found_by_their_names():
    obj = thing(netIdRefs=[{"name": "b"}], disk=[{"poolRef": {"name": "c"}}], passwordSecretRef={"name": "d"})
    assert row(obj).links == [Link("netId", "", "", "b"), Link("disk[0].pool", "", "", "c")]


@pytest.mark.parametrize(
    ("text", "links"),
    [
        (
            "[{from: {apiVersion: example.org/v1, kind: Net, name: b}}]",
            [Link("depends on", str(NET), "", "b")],
        ),
        ("[{from: 5}]", []),
    ],
)
def test_the_annotation_of_references_gives_links(text, links):
    assert row(thing(annotations={"sailplane.dev/references": text})).links == links


def test_the_search_has_ids_reasons_and_whole_messages_but_no_credential():
    long = "word " * 1000 + "end"
    obj = thing(conditions=[said("Synced", "False", long)], observed={"id": "n-1", "size": "big"}, size="big")
    obj["spec"]["forProvider"]["manifest"] = k.make("v1", "Secret", "s", stringData={"a": "hush-hush"})
    values = dict(row(obj).values)
    assert (values["status.atProvider.id"], values["Synced"]) == ("n-1", f"Some: {long}")
    assert "status.atProvider.size" not in values
    assert "hush" not in str(values)
