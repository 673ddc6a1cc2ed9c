import pytest

from sailplane.kube.status import without_secret_values


@pytest.mark.parametrize(
    ("message", "sent", "shown"),
    [
        ("denied: hunter22 is weak", {"stringData": {"word": "hunter22"}}, "denied: (redacted) is weak"),
        ('denied: "a\\"b\\ncdef"', {"stringData": {"word": 'a"b\ncdef'}}, 'denied: "(redacted)"'),
        ("denied: aHVudGVyMjI=", {"stringData": {"word": "hunter22"}}, "denied: (redacted)"),
        ("denied: c2VjcmV0", [{"op": "add", "path": "/data/a", "value": "c2VjcmV0"}], "denied: (redacted)"),
        ("expected string, got &{8675309}", None, "expected string, got (redacted)"),
        ("a bad name", {"stringData": {"word": "ad", "empty": ""}}, "a bad name"),
    ],
)
def test_an_error_about_a_secret_repeats_none_of_its_values(message, sent, shown):
    assert without_secret_values(message, sent) == shown
