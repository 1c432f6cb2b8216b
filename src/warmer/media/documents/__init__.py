"""Reads saved web pages, messages and mailboxes. Nothing here follows an address."""
