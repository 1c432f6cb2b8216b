"""Descriptors of a picture, one a file. :mod:`warmer.features.registry` lists them."""
