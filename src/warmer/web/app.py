"""Puts the API, the pages and the guard together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from warmer.errors import WarmerError
from warmer.web.api import about, denoising, examples, inspecting, items, maps, searches, teaching
from warmer.web.guard import Guard
from warmer.web.jobs import Jobs
from warmer.web.library import Library
from warmer.web.refusals import Refusal
from warmer.web.sessions import Sessions


def create_app(collection: Path | None, *, token: str | None = None) -> FastAPI:
    """The app for a collection, or for denoising alone. With no ``token``, only for loopback."""
    library = None if collection is None else Library(collection)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with ExitStack() as stack:
            app.state.jobs = stack.enter_context(closing(Jobs()))
            if library is not None:
                stack.enter_context(library.preparing())
                stack.callback(app.state.sessions.drafts.close)
            yield

    # FastAPI's own documentation pages load their scripts from another site.
    app = FastAPI(
        title="warmer",
        version=version("warmer"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.library = library
    app.state.sessions = None if library is None else Sessions(library)
    for module in (searches, examples, about, items, maps, teaching, denoising, inspecting):
        app.include_router(module.router, prefix="/api")
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, which stops modules.
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(Guard, token=token)

    @app.exception_handler(WarmerError)
    async def user_fault(_: Request, error: WarmerError) -> JSONResponse:
        return _message(str(error), error.status if isinstance(error, Refusal) else 400)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg']}." for f in error.errors()[:3])
        return _message(" ".join(faults), 422)

    return app


def _message(text: str, status: int) -> JSONResponse:
    # A file's name may hold bytes that are no text.
    return JSONResponse({"detail": text.encode(errors="replace").decode()}, status)
