"""Analyses of one signal, image or volume, which choose their own settings."""
