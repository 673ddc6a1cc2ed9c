"""Kinds as rows of data, and the CRDs and field translations that follow from a row."""
