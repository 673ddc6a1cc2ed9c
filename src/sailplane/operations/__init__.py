"""Operations: pipelines that run once, on a schedule, or when an object changes."""
