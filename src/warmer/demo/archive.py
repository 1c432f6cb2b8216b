"""A generated archive: mail, web pages and a film, all about the generated defects."""

from email.message import EmailMessage
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from warmer.demo.defects import KINDS
from warmer.media.output import whole_file

_FRAMES_PER_SHOT, _RATE = 30, 15


def write_archive(folder: Path, defects: Path) -> None:
    """The film is left out unless the extra ``video`` is there to write it."""
    for kind in KINDS:
        first, second = sorted((defects / kind).iterdir())[:2]
        _write(folder / "mail" / f"{kind}.eml", _message(kind, first.read_bytes()))
        _write(folder / "pages" / f"{kind}.png", second.read_bytes())
        page = (
            f'<!doctype html><meta charset="utf-8"><title>What a {kind} looks like</title>'
            f'<img src="{kind}.png" alt="A {kind}"><a href="index.html">All defects</a>'
        )
        _write(folder / "pages" / f"{kind}.html", page.encode())
    links = "".join(f'<li><a href="{kind}.html">{kind}</a>' for kind in KINDS)
    _write(
        folder / "pages" / "index.html",
        f"<!doctype html><title>Defects</title><ul>{links}</ul>".encode(),
    )
    if find_spec("av"):
        _write_film(folder / "inspection.webm", defects)


def _message(kind: str, picture: bytes) -> bytes:
    message = EmailMessage()
    message["From"], message["To"] = "inspection@example.org", "quality@example.org"
    message["Subject"] = f"A {kind} on today's coil"
    message.set_content(f"The camera found this {kind}. Should the coil be held back?")
    message.add_attachment(picture, "image", "png", filename="camera.png")
    message.set_boundary("generated")  # So that the demo writes the same file every time.
    return message.as_bytes()


def _write_film(path: Path, defects: Path) -> None:
    """One slow pan over a defect of each kind, with subtitles."""
    import av

    cues = []
    with whole_file(path) as draft, av.open(str(draft), "w", "webm") as film:
        stream = film.add_stream("libvpx", _RATE, width=192, height=192, bit_rate=600_000)
        for shot, kind in enumerate(KINDS):
            picture = Image.open(sorted((defects / kind).iterdir())[2]).resize((256, 256))
            pixels = np.asarray(picture)
            for step in range(_FRAMES_PER_SHOT):
                view = np.ascontiguousarray(pixels[32:224, 16 + step : 208 + step])
                film.mux(stream.encode(av.VideoFrame.from_ndarray(view, "gray")))
            cues.append(f"00:{2 * shot:02}.200 --> 00:{2 * shot + 1:02}.800\nThis is a {kind}.")
        film.mux(stream.encode())
    _write(path.with_suffix(".vtt"), "\n\n".join(["WEBVTT", *cues]).encode())


def _write(path: Path, data: bytes) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(data)
