"""What a plan never prints."""

from sailplane.formats.redaction import Redactor
from sailplane.workflows.plan import printing
from sailplane.workflows.plan.masking import masked
from sailplane.workflows.plan.results import Change, Field, Plan
from tests.composition.widgets import composition

UID = "dbaa6dad-bf36-40b0-bfc3-0123456789ab"


def test_made_up_names_and_uids_are_masked():
    name, fields = "db-1a2b3-0123456789ab", [Field("a", None, f"x{UID}")]
    change = Change("create", "v1", "Disk", name, "", fields, parent="Db db-1a2b3", notes=[f"{UID}-key"])
    (change,) = masked(Plan([change], [], []), Redactor(), {name, "db-1a2b3", UID}).changes
    assert (change.name, change.parent, change.notes) == ("db-*", "Db db-*", ["*-key"])
    assert change.fields[0].after == "(known after apply)"


def test_a_secret_inside_one_value_is_masked():
    field = Field("items", "none", [{"kind": "Secret", "data": {"a": "hush"}}])
    assert "hush" not in str(
        masked(Plan([Change("update", "v1", "A", "a", "", [field])], [], []), Redactor(), ())
    )


async def test_a_secret_in_a_template_shows_only_which_value_changes(cluster):
    def templated(word):
        text = f"kind: Secret\nstringData:\n  user: hush-0\n  word: {word}\ntype: Opaque\n"
        return composition(
            pipeline=[{"step": "a", "functionRef": {"name": "f"}, "input": {"template": text}}]
        )

    cluster.add(templated("hush-1"))
    plan = await cluster.plan(templated("hush-2"))
    assert "hush" not in str(plan)
    assert "-         word: (sensitive)\n+         word: (new sensitive value)\n" in printing.markdown(plan)


def test_a_line_in_which_only_a_known_secret_changes_is_in_the_diff():
    field = Field("script", "a hush-0 b\nrun hush-1\nold\n", "a hush-0 b\nrun hush-2\nnew\n")
    plan = Plan([Change("update", "v1", "A", "a", "", [field])], [], [])
    (change,) = masked(plan, Redactor(f"hush-{n}" for n in range(3)), ()).changes
    assert change.fields[0].after == "a (redacted) b\nrun (new sensitive value)\nnew\n"
