"""Which packages need which, and bringing in those that are missing.

The Lock is derived from the active revisions and is never read back as a fact, so it cannot go stale or
hold a duplicate. Each dependency is settled by itself, so one that cannot be met holds up no other.
"""
