"""A user's fault that has an HTTP status of its own."""

from http import HTTPStatus

from warmer.errors import WarmerError


class Refusal(WarmerError):
    """Any other :class:`WarmerError` is answered with status 400."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status
