"""The API server's refusals, as it words them."""

import pytest

from sailplane.api.refusals import reworded

INVALID = 'A.b.org "c" is invalid: '
UNTYPED = "failed to create typed patch object (/c; b.org/v1, Kind=A): "


@pytest.mark.parametrize(
    ("message", "said"),
    [
        (INVALID + "spec.a: Required value", "spec.a is missing. Add it."),
        (
            INVALID
            + '[spec.a: Unsupported value: "of": supported values: "On", "Off", <nil>: Invalid value: "null": '
            "some validation rules were not checked because the object was invalid]",
            "spec.a must be one of On, Off. Did you mean Off?",
        ),
        (
            INVALID + "spec.a: Invalid value: 7: spec.a in body should be less than or equal to 5",
            "spec.a: should be less than or equal to 5.",
        ),
        (INVALID + 'spec.a: Invalid value: {"b":"c: d"}: field is immutable', "spec.a: field is immutable."),
        (INVALID + 'spec.a[1]: Duplicate value: "b"', "spec.a[1]: duplicate value."),
        (
            INVALID
            + "spec.validation.openAPIV3Schema.properties[spec].properties[a].items.type: Required value",
            "in the schema of spec.a.*, type is missing. Add it.",
        ),
        (UNTYPED + ".spec.a: expected numeric (int or float), got string", "spec.a must be a number."),
        (
            UNTYPED + ".spec.sise: field not declared in schema",
            "spec.sise is not a field of this kind. Did you mean size?",
        ),
        ("the webhook said no", "the webhook said no"),
        ("denied: for .spec.a: expected an owner", "denied: for .spec.a: expected an owner"),
        (
            "unable to convert unstructured object to /v1, Kind=Secret: illegal base64 data at input byte 7",
            "a value of data is not in base64. Encode it, or move it to stringData.",
        ),
    ],
)
def test_a_refusal_becomes_sentences(message, said):
    assert reworded(message, {"properties": {"spec": {"properties": {"size": {}}}}}) == said


def test_only_the_first_faults_are_told():
    listed = ", ".join(f"spec.a{n}: Required value" for n in range(100))
    assert reworded(f"{INVALID}[{listed}]").endswith("spec.a2 is missing. Add it. There are 97 more faults.")


@pytest.mark.parametrize("detail", ["a" * 10**6, " (e.g. " * 10**5], ids=["word", "examples"])
def test_a_huge_refusal_is_read_in_one_pass(detail):
    assert reworded(f"{INVALID}spec.a: Forbidden: {detail}").startswith("spec.a: ")


@pytest.mark.parametrize(
    ("section", "quoted", "key"),
    [("labels", r'"pass\"word"', "word"), ("annotations", '"a b"', "a b")],
    ids=["a value", "a key"],
)
def test_a_wrong_label_or_annotation_is_named_by_its_key(section, quoted, key):
    obj = {"metadata": {section: {"team": "a", "word": 'pass"word', "a b": "c"}}}
    message = (
        f'ConfigMap "m" is invalid: metadata.{section}: Invalid value: {quoted}: it must consist of letters'
    )
    assert reworded(message, obj=obj) == f"metadata.{section}[{key}]: it must consist of letters."
