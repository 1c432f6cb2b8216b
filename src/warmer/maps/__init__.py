"""The tree-structured self-organizing map, and the spreading of marks over it."""
