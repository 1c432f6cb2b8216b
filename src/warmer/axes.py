"""What the axes of an array mean when nobody has said."""


def default_axes(shape: tuple[int, ...]) -> str | None:
    """``X``, ``YX`` or ``ZYX``, except that ``(H, W, 3 or 4)`` is colour."""
    if len(shape) == 3 and shape[-1] in (3, 4):
        return "YXS"
    return "ZYX"[-len(shape) :] if 1 <= len(shape) <= 3 else None
