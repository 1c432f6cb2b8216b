"""A part as a file of its own, without the rest of the film or the mailbox that it came from."""

from io import BytesIO

import PIL.Image

from warmer.collection.collection import Collection
from warmer.collection.readers import Setting


def copy(collection: Collection, id: str) -> tuple[str, bytes]:
    """A part's extension and bytes: PNG, plain text, a message, or a clip of a shot."""
    kind, details, file = collection.kind(id), collection.details(id), collection.file(id)
    if kind == "text":
        return ".txt", f"{details.text}\n".encode()
    if kind == "message" and collection.source:
        from warmer.collection.readers.mailbox import original

        return ".eml", original(file, details, Setting(collection.source))
    if kind in ("shot", "audio") and details.span:
        from warmer.media.video.clips import clip

        return ".webm", clip(file, *details.span)
    PIL.Image.fromarray(collection.picture(id, longest=None)).save(png := BytesIO(), "PNG")
    return ".png", png.getvalue()
