"""How large a map and its levels are."""


def side_for(count: int) -> int:
    """The side that suits ``count`` items: a power of two with one to four items a unit."""
    return next((side for side in (2, 4, 8, 16, 32, 64, 128) if 4 * side**2 >= count), 256)


def sides_down_to(side: int) -> list[int]:
    """The sides of all levels, from the top one to the finest.

    >>> sides_down_to(64)
    [4, 16, 64]
    """
    sides = [side]
    while sides[0] > 4:
        sides.insert(0, -(-sides[0] // 4))
    return sides
