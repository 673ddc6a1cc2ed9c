"""How one managed resource takes values from others, and who must go before it."""
