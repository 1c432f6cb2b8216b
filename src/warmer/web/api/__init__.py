"""The JSON API, a module for each subject. Here is what its routes ask the app for.

These are coroutines only so that FastAPI does not hand each of them to a thread.
"""

from http import HTTPStatus
from typing import Annotated, cast

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict

from warmer.web.jobs import Jobs
from warmer.web.library import Library
from warmer.web.refusals import Refusal
from warmer.web.sessions import Sessions
from warmer.web.uploads import Upload


class Body(BaseModel):
    """A request's JSON, in which a misspelt field is a fault."""

    model_config = ConfigDict(extra="forbid")


async def _sessions(request: Request) -> Sessions:
    if request.app.state.sessions is None:
        raise Refusal(HTTPStatus.NOT_FOUND, "No collection is open. Run: warmer serve COLLECTION")
    return cast(Sessions, request.app.state.sessions)


async def _library(request: Request) -> Library:
    return (await _sessions(request)).library


async def _jobs(request: Request) -> Jobs:
    return cast(Jobs, request.app.state.jobs)


async def _upload(request: Request, name: Annotated[str, Query(max_length=255)]) -> Upload:
    upload = Upload(name)
    await upload.receive(request)
    return upload


TheSessions = Annotated[Sessions, Depends(_sessions)]
TheLibrary = Annotated[Library, Depends(_library)]
TheJobs = Annotated[Jobs, Depends(_jobs)]
TheUpload = Annotated[Upload, Depends(_upload)]
