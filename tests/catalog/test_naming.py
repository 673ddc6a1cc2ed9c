"""From an entry of upstream's table of external names to the catalog's rule."""

import pytest

from sailplane.terraform.catalog.rows import Naming
from sailplane.terraform.plugin.schema import Attribute, Block
from scripts.catalog.external_names import Call, read_tables
from scripts.catalog.naming import naming_of
from scripts.catalog.profile import Corrections, Profile

BLOCK = Block({name: Attribute("string") for name in ("id", "name", "project", "uid")})
PROFILE = Profile(
    template_helpers={"inTenant": lambda rest: f"{{{{ .setup.tenant_id }}}}/{rest}"},
    template_variables={"setup.tenant_id": "tenant"},
    placeholders=frozenset({"tenant"}),
)


def table(entries):
    return read_tables(f"var names = map[string]config.ExternalName{{\n{entries}\n}}\n")


def test_comments_and_function_bodies_do_not_confuse_the_reader():
    entries = """
        // "acme_old": config.NameAsIdentifier, (unbalanced
        "acme_a": func() config.ExternalName { return f(map[string]int{"acme_x": 1, "y": '}'}) }(),
        /* "acme_older": config.NameAsIdentifier, */
        "acme_b": helper(
            "https://example.org/" + `{"raw"}`, // A comment.
            inner("\\"", other),
        ),
    }
    var unrelated = map[string]string{"acme_c": name,
    """
    nested = Call("inner", ('"', Call("other")))
    assert table(entries) == {
        "acme_a": Call(""),
        "acme_b": Call("helper", ('https://example.org/{"raw"}', nested)),
    }


@pytest.mark.parametrize(
    ("go", "expected"),
    [
        ("config.IdentifierFromProvider", Naming()),
        ("config.NameAsIdentifier", Naming("name")),
        ('config.ParameterAsIdentifier("uid")', Naming("uid")),
        ('config.FrameworkResourceWithComputedIdentifier("uid", "stub")', Naming(external_name="{uid}")),
        (
            'config.TemplatedStringAsIdentifier("name", "{{ .setup.configuration.project }}/{{.external_name}}")',
            Naming("name", import_id="{project}/{name}"),
        ),
        (
            'TemplatedStringAsIdentifierWithNoName(inTenant("{{ .parameters.name }}/{{ .external_name }}"))',
            Naming(import_id="{tenant}/{.name}/{name}", external_name="{id:last}"),
        ),
        ('config.TemplatedStringAsIdentifier("name", "{{ if .parameters.project }}a{{ end }}")', None),
        ('config.TemplatedStringAsIdentifier("name", unknownHelper("a"))', None),
        ('config.TemplatedStringAsIdentifier("name", prefix + "a")', None),
        ('config.ParameterAsIdentifier("not_in_the_plugin")', None),
        ('config.ParameterAsIdentifier("uid", "one too many")', None),
        ("customCode()", None),
    ],
)
def test_a_strategy_becomes_a_rule_or_stays_unknown(go, expected):
    assert naming_of(table(f'"acme_a": {go},')["acme_a"], Corrections(), BLOCK, PROFILE) == expected


@pytest.mark.parametrize(
    ("fallback", "expected"),
    [("setup.tenant_id", "{project|tenant}/{name}"), ("setup.configuration.project", "{project}/{name}")],
)
def test_a_variable_with_a_fallback_becomes_a_choice(fallback, expected):
    choice = "{{ if .parameters.project }}{{ .parameters.project }}{{ else }}{{ .B }}{{ end }}"
    call = Call(
        "TemplatedStringAsIdentifier", ("name", choice.replace("B", fallback) + "/{{ .external_name }}")
    )
    assert naming_of(call, Corrections(), BLOCK, PROFILE) == Naming("name", import_id=expected)


def test_a_correction_replaces_upstreams_rule():
    fixes = Corrections(naming=Naming(import_id="{project}:{name}"), identity=("uid",))
    expected = Naming(import_id="{project}:{name}", identity=("uid",))
    assert naming_of(Call("NameAsIdentifier"), fixes, BLOCK, PROFILE) == expected
