"""Scanning, indexing and storing items. A collection is one folder:

``warmer.sqlite``
    The catalogue: the objects, and all that users made. It names the current generation.
``derived/<generation>/``
    Vectors and maps. A generation never changes once the catalogue names it.
``derived/journal.sqlite``
    Vectors that an unfinished run has computed.
"""
