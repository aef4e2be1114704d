"""The shapes that several routes share."""

import base64
import json
from collections.abc import Callable
from typing import Annotated, Any, Self, TypeVar
from urllib.parse import quote

from fastapi import Depends, Request, Response
from pydantic import BaseModel, ConfigDict, Field, model_validator

from mavsec.web.refusals import beside, invalid
from mavsec.web.site import Site

T = TypeVar("T")


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


SiteOf = Annotated[Site, Depends(_site)]
Short = Annotated[str, Field(max_length=1024)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _whole_characters(cls, data: Any) -> Any:
        try:
            json.dumps(data, ensure_ascii=False, default=str).encode()
        except (UnicodeEncodeError, RecursionError):
            raise ValueError("the request holds broken characters, or is nested too deeply") from None
        return data


class Forceable(Body):
    force: bool = Field(default=False, description="Go ahead even though a vehicle is armed.")


class Upload(Body):
    name: str = Field(default="the file", max_length=255, description="Used only in messages.")
    content: str = Field(description="In base64.")

    def read(self, field: str, parse: Callable[[bytes, str], T]) -> T:
        """Whatever `parse` refuses is put beside `field`."""
        try:
            data = base64.b64decode(self.content, validate=True)
        except ValueError:
            raise invalid(field, f"{self.name} is not in base64") from None
        with beside(field):
            return parse(data, self.name)


class Download(BaseModel):
    name: str
    save_as: str = Field(description="A name that also tells it from other copies.")
    content: str = Field(description="In base64.")
    about: str
    secret: bool = Field(description="It is stored nowhere, and cannot be had again.")

    @classmethod
    def of(cls, name: str, data: bytes, about: str, secret: bool = False, save_as: str | None = None) -> Self:
        content = base64.b64encode(data).decode()
        return cls(name=name, save_as=save_as or name, content=content, about=about, secret=secret)


class Outcome(BaseModel):
    message: str
    notes: list[str] = []
    files: list[Download] = []


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"}


def download(name: str, content: bytes | str) -> Response:
    return Response(content, headers=attachment(name), media_type="application/octet-stream")


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""
