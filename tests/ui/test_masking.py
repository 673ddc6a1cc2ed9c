"""No value of a Secret reaches the page, wherever a copy of it lies."""

import json

import pytest
import yaml

from sailplane.api.redaction import HIDDEN, LAST_APPLIED
from sailplane.ui.drift import _shown
from sailplane.ui.masking import masked
from sailplane.workflows.plan.results import Change, Field
from tests.support import objects as k
from tests.ui.test_rows import row, said, thing

SECRET = k.make("v1", "Secret", "s", stringData={"a": "hush"})


def test_a_secret_keeps_only_harmless_metadata():
    annotations = {"copy": "hush", "crossplane.io/composition-resource-name": "login"}
    secret = k.make("v1", "Secret", "s", annotations=annotations, data={"a": "hush"})
    assert "hush" not in str(masked(secret))
    assert (row(secret, "other").role, row(secret, "other").health.state) == ("login", "Exists")


@pytest.mark.parametrize(
    "obj",
    [
        thing(manifest=SECRET, observed={"manifest": SECRET}),
        thing(manifest=SECRET | {"stringData": "a=hush"}),
        thing(manifest=SECRET | {"stringData": [{"a": "hush"}]}),
        thing(manifest=k.make("v1", "Secret", "s", annotations={"copy": "hush"})),
        thing(annotations={LAST_APPLIED: json.dumps(thing(manifest=SECRET))}),
        thing(annotations={"kapp.k14s.io/original": json.dumps(thing(manifest=SECRET))}),
        thing(values={"extraObjects": [yaml.safe_dump(SECRET)]}),
        thing(text=json.dumps({"inner": json.dumps(SECRET)})),
        thing(text=json.dumps({"inner": yaml.safe_dump(SECRET)})),
    ],
)
def test_a_secret_inside_another_object_is_masked(obj):
    assert "hush" not in f"{masked(obj)} {row(obj)}"


def test_a_reference_to_a_secret_and_a_quoting_error_stay():
    error = said("Synced", "False", "line 2:\n1 | kind: Secret\n2 | data: {{ nope }}")
    obj = thing(conditions=[error], text="metadata: {}\nref: {kind: Secret}", ref={"kind": "Secret"})
    assert masked(obj) == obj


@pytest.mark.parametrize(
    ("kind", "path", "value"),
    [("Secret", "metadata.annotations.copy", "hush"), ("ConfigMap", "data.a", yaml.safe_dump(SECRET))],
)
def test_a_difference_has_no_copy_of_a_secret(kind, path, value):
    (field,) = _shown(Change("update", "v1", kind, "s", "", [Field(path, value, None)]))["fields"]
    assert (field["path"], field["before"], field["after"]) == (path, HIDDEN, None)
