"""Nested segments: ``scales`` diffuses, ``merging`` joins neighbours, and ``find`` is the call."""
