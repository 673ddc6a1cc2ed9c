"""Write a provider or a composition function in Python. The names below are the whole API."""

from sailplane.sdk.functions import Function, Step, function
from sailplane.sdk.models import Credentials, Immutable, Model, Secret
from sailplane.sdk.providers import Provider
from sailplane.sdk.resources import Refused, Resource

__all__ = [
    "Credentials",
    "Function",
    "Immutable",
    "Model",
    "Provider",
    "Refused",
    "Resource",
    "Secret",
    "Step",
    "function",
]
