"""Emulated AWS: moto, behind a wrapper that mends it, records its calls and keeps it off the network."""
