from pathlib import Path

from sailplane.sdk import Model, Provider, Refused, Resource


class Config(Model):
    folder: str


class NoteSpec(Model):
    text: str


class NoteState(NoteSpec):
    size: int


class Note(Resource):
    spec: NoteSpec
    config: Config

    def open(self) -> None:
        if "/" in self.name:
            raise Refused("the name of a note has no slash")
        self.file = Path(self.config.folder, f"{self.name}.txt")

    def observe(self) -> NoteState | None:
        if not self.file.exists():
            return None
        self.connection_details["path"] = str(self.file)
        return NoteState(self.file.read_text(), self.file.stat().st_size)

    def create(self) -> None:
        self.file.write_text(self.spec.text)

    update = create

    def delete(self) -> None:
        self.file.unlink()


provider = Provider("notes.example.org", [Note])

if __name__ == "__main__":
    provider.main()
