"""Taking in a file that is sent as a request's body."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.requests import ClientDisconnect, Request

from warmer import limits
from warmer.errors import WarmerError
from warmer.media import formats, tables
from warmer.web.refusals import Refusal

MAX_BYTES, MAX_PIXELS = limits.UPLOAD_BYTES, limits.UPLOAD_PIXELS


@dataclass(frozen=True)
class Upload:
    """A file in a private folder, which goes when the last user of the upload does."""

    name: str
    """What its owner calls it. Only a plain extension of it reaches the file system."""
    folder: TemporaryDirectory[str] = field(
        default_factory=lambda: TemporaryDirectory(prefix="warmer-")
    )

    @property
    def path(self) -> Path:
        suffix = re.search(r"\.[A-Za-z0-9]{1,8}\Z", self.name)
        return Path(self.folder.name, "upload" + (suffix[0].lower() if suffix else ""))

    @property
    def is_table(self) -> bool:
        return self.path.suffix in tables.SUFFIXES

    async def receive(self, request: Request) -> None:
        """Write the request's body, whose size the guard has checked."""
        try:
            with self.path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
        except (ClientDisconnect, OSError) as error:
            cause = getattr(error, "strerror", "it was cut off")
            raise WarmerError(f"Cannot take in {self.name}: {cause}. Try again.") from error

    def check_pixels(self) -> None:
        """Refuse too large an image from its header, before it is decoded."""
        try:
            pixels = formats.measure(self.path).pixels
        except WarmerError:  # A table or a damaged file, whose reader says what is wrong.
            return
        if pixels > MAX_PIXELS:
            raise Refusal(
                HTTPStatus(413),
                f"{self.name} has more than the {MAX_PIXELS // 10**6} million pixels that the app "
                "takes. Crop it, or use the command line.",
            )

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Messages speak of the owner's file, and not of this copy."""
        try:
            yield
        except WarmerError as error:
            raise WarmerError(str(error).replace(str(self.path), self.name)) from error
