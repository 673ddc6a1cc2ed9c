import base64
import json
from urllib.parse import quote

import pytest

from sailplane.formats.redaction import Redactor

AWKWARD = ['CANARY"quo\\te', "CANARYnewline\n", "CANARY<&>'é\x1b", "  CANARY two\r\n lines "]
SPELLINGS = {
    "plain": lambda text: text,
    "trimmed": str.strip,
    "squeezed": lambda text: " ".join(text.split()),
    "json": json.dumps,
    "json-twice": lambda text: json.dumps(json.dumps(text, ensure_ascii=False), ensure_ascii=False),
    "python": repr,
    "url": lambda text: quote(text, safe=""),
}


@pytest.mark.parametrize("secret", AWKWARD)
@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("as_bytes", [False, True])
def test_a_secret_is_hidden_however_it_is_quoted(secret, spelling, as_bytes):
    shown = Redactor([secret.encode() if as_bytes else secret])(f"bad: {SPELLINGS[spelling](secret)}!")
    assert shown.replace('"', "").replace("'", "").replace("\\", "") == "bad: (redacted)!"


@pytest.mark.parametrize("quoted", [r"CANARY<&>\x1b\a", r"CANARY\u003c\u0026\u003e\u001b\u0007"])
def test_gos_spellings(quoted):
    assert Redactor(["CANARY<&>\x1b\a"])(quoted) == "(redacted)"


@pytest.mark.parametrize("user", ["", "a:", "ab:", "abc:"])
def test_base64_also_inside_a_longer_value(user):
    encoded = base64.b64encode(f"{user}correct-horse-battery".encode()).decode()
    assert len(Redactor(["correct-horse-battery"])(encoded).replace("(redacted)", "")) <= 12


@pytest.mark.parametrize(
    ("secrets", "text", "shown"),
    [
        (["a"], "a bad value: a", "(redacted) bad value: (redacted)"),
        (["abcdefgh", "efghijkl"], "abcdefghijkl", "(redacted)"),
        (["secret-value", "redact"], "secret-value", "(redacted)"),
        (["", " \n"], "nothing to hide", "nothing to hide"),
        (
            ["first\nkey: 0123456789abcdef0123456789\n"],
            "line 2: key: 0123456789abcdef0123456789",
            "line 2: (redacted)",
        ),
    ],
)
def test_only_secrets_are_hidden(secrets, text, shown):
    assert Redactor(secrets)(text) == shown


def test_a_value_of_several_lines_is_hidden_with_any_indentation():
    redact = Redactor(["[default]\nuser = ann\n\npin = 42\n"])
    text = "file: |\r\n  [default]\r\n  user = ann\r\n\r\n  pin = 42\r\nnext: 1"
    assert redact(text) == "file: |\r\n  (redacted)\r\nnext: 1"
