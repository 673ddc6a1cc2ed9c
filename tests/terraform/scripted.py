"""A plugin in memory, with the habits of real ones that the bridge must guard against."""

from types import SimpleNamespace

from sailplane.managed.contract import Desired, SavedState
from sailplane.terraform.plugin.schema import TypeSchema
from sailplane.terraform.plugin.values import ResourcePlan, State


class ScriptedPlugin:
    """`answer` gives the state that the cloud reports for the state that is read, or None."""

    def __init__(self, block, answer, defaults=None, immutable=()):
        self.schemas = SimpleNamespace(resource=lambda _: TypeSchema(block))
        self.answer, self.defaults, self.immutable = answer, defaults or {}, immutable
        self.create = dict
        self.destroyed = []

    async def import_state(self, _, import_id):
        return State({"id": import_id})

    async def read(self, _, state):
        found = self.answer(state.values)
        return None if found is None else State(state.values | found)

    async def validate(self, *_):
        return []

    async def plan(self, _, prior, proposed, config):
        planned = proposed | {
            name: value for name, value in self.defaults.items() if config.get(name) is None
        }
        forced = [(name,) for name in self.immutable if prior and prior.values.get(name) != planned.get(name)]
        return ResourcePlan(prior, config, State(planned), forced)

    async def apply(self, _, plan):
        return State(plan.planned.values | self.create())

    async def destroy(self, _, state):
        self.destroyed.append(state.values)


def asking(name, parameters=None, *, status=None, memory=None):
    obj = {"metadata": {"name": "mine", "uid": "uid-1"}, "status": {"atProvider": status or {}}}
    return Desired(obj, parameters or {}, name, memory or SavedState(), compare=False)


def after(facts, parameters=None):
    """The `Desired` of an object that has stored the `ExternalState` in `facts`."""
    return asking(facts.external_name, parameters, status=facts.at_provider, memory=facts.saved_state)
