"""Quantities such as `500m`, `20Gi` and `1e3`."""

import re
from decimal import ROUND_UP, Decimal

from sailplane.errors import SailplaneError

_FACTORS = {
    **{suffix: Decimal(1000) ** power for power, suffix in enumerate([*"num", "", *"kMGTPE"], -3)},
    **{f"{prefix}i": Decimal(1024) ** power for power, prefix in enumerate("KMGTPE", 1)},
}
_QUANTITY = re.compile(
    rf"([-+]?(?:[0-9]{{1,40}}(?:\.[0-9]{{0,40}})?|\.[0-9]{{1,40}}))(?:([eE][-+]?[0-9]{{1,2}})|({'|'.join(_FACTORS)}))"
)


def parse_quantity(text: str) -> float:
    return float(exact_quantity(text))


def exact_quantity(text: str) -> Decimal:
    found = _QUANTITY.fullmatch(text)
    if not found:
        raise SailplaneError("the value is not a quantity such as 500m, 20Gi or 1e3")
    number, exponent, suffix = found.groups()
    exact = Decimal(number + (exponent or "")) * _FACTORS[suffix or ""]
    return exact.scaleb(9).to_integral_value(ROUND_UP).scaleb(-9)
