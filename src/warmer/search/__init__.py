"""Searching with feedback: rankers, saved searches and their evaluation."""
