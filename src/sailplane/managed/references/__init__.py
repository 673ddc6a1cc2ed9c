"""How one managed resource takes values from others, and the order of deletion that follows from that."""
