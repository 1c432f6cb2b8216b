"""Keyword focus: where in a picture a keyword is, learned from which pictures have it."""
