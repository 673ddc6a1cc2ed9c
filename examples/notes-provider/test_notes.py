from pathlib import Path

from notes_provider import provider

from sailplane.testing import check_contract


def test_the_contract(tmp_path: Path) -> None:
    group = {"apiVersion": "notes.example.org/v1alpha1"}
    config = group | {"kind": "ProviderConfig", "metadata": {"name": "default"}}
    note = group | {"kind": "Note", "metadata": {"name": "hello"}}
    check_contract(
        provider,
        note | {"spec": {"forProvider": {"text": "Hello"}}},
        edit={"text": "Goodbye"},
        objects=[config | {"spec": {"folder": str(tmp_path)}}],
    )
