"""Users' text, on its way to a terminal."""


def printable(text: str) -> str:
    """Control characters spelt out, so that a terminal shows them instead of obeying them."""
    return "".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text)
