import json

import pytest

from sailplane.formats import embedded_secrets

SECRET = {"data": {"a": 'x"}hush', "b": "hush"}, "kind": "Secret", "type": "seen"}
TEMPLATE = """\
kind: ConfigMap
data:
  plain: seen
---
kind: Secret
stringData:
  user: hush
{{- if $tls }}
  key: |
    hush: hush

    hush
{{- end }}
  made: {{ $password | b64enc }}
  given: {{ "hush" | b64enc }}
type: seen
"""


def hidden_in(text, earlier=None):
    return embedded_secrets.hidden_in(text, earlier, "(sensitive)", "(sensitive, changed)")


def test_a_template_keeps_its_keys_and_all_that_is_no_secret():
    assert hidden_in(TEMPLATE).split("\n")[2:] == [
        *("  plain: seen", "---", "kind: Secret", "stringData:", "  user: (sensitive)", "{{- if $tls }}"),
        *("  key: (sensitive)", "{{- end }}", "  made: {{ $password | b64enc }}", "  given: (sensitive)"),
        *("type: seen", ""),
    ]


def test_a_value_that_changes_is_marked():
    after = hidden_in(TEMPLATE.replace("    hush\n", "    other\n"), TEMPLATE)
    assert after == hidden_in(TEMPLATE).replace("key: (sensitive)", "key: (sensitive, changed)")


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(SECRET),
        json.dumps(SECRET, indent=2),
        json.dumps({"type": "seen", "manifest": json.dumps(SECRET)}),
        json.dumps({"type": "seen", "manifest": "kind: Secret\ndata:\n  a: hush\n"}),
        "data: {a: hush,\nb: hush}\nkind: 'Secret'\ntype: seen",
        "items:\n- data:\n    a: hush\n# hush\n    b: hush\n  kind: Secret\n  type: seen",
        "kind: Secret\r\ndata:\r\n  a: hush\r\n\r\n  b: hush\r\ntype: seen",
        "kind: {{ $kind }}\nstringData:\n  a: hush\ntype: seen",
        'kind: Secret\ndata: {{ dict "a" "hush" | toJson }}\ntype: seen',
        "kind: Secret\ndata:\n  pin: {{ 1234 }}{{/* hush */}}\ntype: seen",
        'x = {\n  kind = "Secret"\n  data = {\n  a = """}\nhush"""\n  }\n  type = "seen"\n}',
        'x = v1.Secret {\n  data.a = "hush"\n  type = "seen"\n}',
        's = {"kind": "Secret", "type": "seen"}\ns["data"]["a"] = "hush"\ns.data = {"a": "hush"}',
        "type: seen\nkind: Secret\ndata: {a: it's}hush}",
    ],
)
def test_a_secret_is_hidden_however_it_is_written(text):
    assert "hush" not in hidden_in(text) and "seen" in hidden_in(text)


def test_json_stays_json():
    assert json.loads(hidden_in(json.dumps(SECRET))) == SECRET | {"data": "(sensitive)"}


@pytest.mark.parametrize(
    "text", ["kind: SecretStore\ndata:\n  a: b", "kind: Secret\nmetadata:\n  name: {{ $x.data.name }}"]
)
def test_other_texts_stay_as_they_are(text):
    assert hidden_in(text) == text
