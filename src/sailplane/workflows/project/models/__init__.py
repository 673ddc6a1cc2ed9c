"""The typed models that embedded functions import."""

from sailplane.workflows.project.kinds import ProjectKinds


class Models:
    def __init__(self, kinds: ProjectKinds) -> None:
        self.kinds = kinds
