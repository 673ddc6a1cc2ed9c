"""Who set each field of `spec.forProvider`, and whether it is enforced, reset or left alone. Read `rules` first."""
