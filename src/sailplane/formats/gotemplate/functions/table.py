"""All of Go's built-in functions and Sprig's, except those that read the environment or the network."""

from sailplane.formats.gotemplate.functions import (
    core,
    encodings,
    keys,
    lists,
    maps,
    numbers,
    radix,
    strings,
    times,
)
from sailplane.formats.gotemplate.values import Callee

STANDARD: dict[str, Callee] = {
    name: callee
    for subject in (core, encodings, keys, lists, maps, numbers, radix, strings, times)
    for name, callee in subject.FUNCTIONS.items()
}

# These also exist with the prefix `must`, which in Sprig returns an error instead of panicking. Here both fail alike.
_WITH_MUST_VARIANT = """append chunk compact deepCopy first has initial last merge mergeOverwrite prepend push regexFind
regexFindAll regexReplaceAll regexReplaceAllLiteral regexSplit rest reverse slice toJson toPrettyJson toRawJson
uniq without"""
STANDARD |= {f"must{name[0].upper()}{name[1:]}": STANDARD[name] for name in _WITH_MUST_VARIANT.split()}

MUTATING = frozenset({"set", "unset", "merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite"})
"""The functions that change the maps that they are given."""
TIME_DEPENDENT = frozenset({"now", "ago", "durationRound"})
VARYING = TIME_DEPENDENT | {
    name
    for name in STANDARD
    if name.startswith(("rand", "gen", "date", "htmlDate"))
    or name in ("uuidv4", "shuffle", "bcrypt", "htpasswd", "encryptAES")
}
"""The functions whose result may differ for the same arguments. Those for dates take the present for a missing time."""
