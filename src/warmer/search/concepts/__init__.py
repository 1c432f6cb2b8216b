"""Concepts: class models that users teach by examples, and that rank, tag and join searches."""
