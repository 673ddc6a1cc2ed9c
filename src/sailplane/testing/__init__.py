"""Test a provider or a composition function. The names below are the whole API."""

from sailplane.testing.contract import check_contract
from sailplane.testing.functions import Outcome, run_function

__all__ = ["Outcome", "check_contract", "run_function"]
