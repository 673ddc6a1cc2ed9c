import codecs

import pytest

from sailplane.formats.decoding import NotText, decode_text

TEXT = "name: Zoë\r\nsign: 🛩\n"


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_the_byte_order_mark_chooses_the_encoding_and_is_dropped(mark, encoding):
    assert decode_text(mark + TEXT.encode(encoding), "f") == TEXT
    assert decode_text(mark, "f") == ""


@pytest.mark.parametrize(
    "data",
    [
        "user\nhunter2é".encode("cp1252"),
        codecs.BOM_UTF8 + b"user\nhunter2\xff",
        "user\nhunter2".encode("utf-16")[:-1],
    ],
)
def test_undecodable_input_is_named_but_never_quoted(data):
    with pytest.raises(NotText) as caught:
        decode_text(data, "login.txt")
    assert str(caught.value) == "login.txt is not UTF-8 or UTF-16 text (line 2); save it as UTF-8"
    assert caught.value.__suppress_context__
