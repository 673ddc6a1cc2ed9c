"""Seeded random input, read by us and by Go programs."""

import json
import os
import random
import re
import subprocess
from base64 import b64decode

import pytest

from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.formats.gotemplate.functions.table import STANDARD
from sailplane.formats.gotemplate.template import compile_template
from tests.support import templates
from tests.support.sampling import sampled
from tests.support.scalars import scalar
from tests.support.shared import peer_program

SEED = int(os.environ.get("SAILPLANE_FUZZ_SEED") or 1)

# Helm has a fromJson of its own. The rest are the differences that docs/functions.md lists.
DIFFERENT = re.compile(
    r"""\bfromJson|[sS]lice ["(]|[dD]eepCopy \.Values"""
    r"""|(snake|kebab)case "(aGk=|é)|initials "é|"%[#.]2?[dxsqt]"|printf .* \(until"""
    r"""|(split|toStrings) [^}]*\| typeOf|([rR]est|[iI]nitial) \(list \) \| to\w*Json"""
)


def ours(source):
    try:
        return compile_template(source, STANDARD).run({"Values": {}}, "zero").text
    except SailplaneError:
        return None


def helms(chart, sources):
    """Helm's output for each source, or None where it fails. A failure aborts Helm, so the rest are run again."""
    (chart / "templates").mkdir(exist_ok=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: c, version: 1.0.0}")
    left = dict(enumerate(sources))
    while left:
        definitions = "".join(f'{{{{ define "t{n}." }}}}{source}{{{{ end }}}}' for n, source in left.items())
        calls = "".join(f't{n}: "{{{{ include "t{n}." . | b64enc }}}}"\n' for n in left)
        (chart / "templates/all.yaml").write_text(calls + definitions)
        done = subprocess.run(
            [peer_program("helm"), "template", chart], capture_output=True, errors="replace"
        )
        if done.returncode == 0:
            found = yaml.load(done.stdout)
            return [
                b64decode(found[f"t{n}"]).decode(errors="replace") if n in left else None
                for n in range(len(sources))
            ]
        culprit = re.search(r'"t(\d+)\."', done.stderr)
        assert culprit or len(left) == 1, done.stderr
        del left[int(culprit[1]) if culprit else next(iter(left))]
    return [None] * len(sources)


@pytest.mark.peer
def test_templates_give_what_helm_gives(tmp_path):
    rng = random.Random(SEED)
    sources = sampled(templates.template(rng) for _ in range(3000))
    results = {source: ours(source) for source in sources if not DIFFERENT.search(source)}
    valid = [source for source, result in results.items() if result is not None]
    refused = [source for source, result in results.items() if result is None][:150]
    theirs = dict(zip(valid, helms(tmp_path, valid), strict=True))
    theirs |= {source: helms(tmp_path, [source])[0] for source in refused}
    differences = [
        (source, results[source], result) for source, result in theirs.items() if result != results[source]
    ]
    for difference in sorted(differences, key=lambda each: len(each[0])):
        print(*map(repr, difference), sep="  |  ")
    print(f"{len(theirs)} templates compared; {len(sources) - len(results)} repeated or left out")
    assert len(valid) > len(results) / 2
    assert not differences


def kubectls(plane, text):
    header = "apiVersion: lab.example.org/v1\nkind: Part\nmetadata: {name: p}\n"
    done = plane.kubectl("label", "--local", "-f", "-", "a=b", "-o", "json", stdin=header + text)
    # Go writes a large float without an exponent.
    return json.loads(
        done.stdout, parse_int=lambda text: int(text) if abs(int(text)) < 2**63 else float(text)
    )["spec"]


def test_scalars_mean_what_kubectl_takes_them_for(plane):
    rng, read = random.Random(SEED), {}
    for written in (scalar(rng).rstrip(":") for _ in range(5000)):
        try:
            read[written] = yaml.load(f"- {written}")
        except yaml.YamlError:
            continue
    theirs = kubectls(plane, "spec:\n" + "".join(f"- - {written}\n" for written in read))
    assert len(read) > 2000
    assert [(w, a, b) for (w, a), b in zip(read.items(), theirs, strict=True) if a != b] == []


def test_kubectl_reads_back_what_we_write(plane):
    rng = random.Random(SEED)
    spec = {
        scalar(rng): [
            scalar(rng),
            f"{scalar(rng)}\n {scalar(rng)}",
            rng.random() * 10 ** rng.randrange(-9, 15),
            rng.randrange(2**63),
        ]
        for _ in range(3000)
    }
    assert kubectls(plane, yaml.dump({"spec": spec})) == spec
