"""Signing, verifying, sealing and opening files.

The file is the request's body, and passes through a nameless temporary file. Keys come in headers, in base64.
"""

import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager
from typing import Annotated, Any, BinaryIO

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from mavsec import files, keys, sealing
from mavsec.keys import Key, PublicFleet, Recipient
from mavsec.sealing import Purpose
from mavsec.web.refusals import beside, invalid
from mavsec.web.routes.common import Outcome, SiteOf, Upload, attachment, download

router = APIRouter(prefix="/api/files", tags=["files"])

Name = Annotated[str, Query(max_length=255, description="The file's name.")]
KeyHeader = Annotated[str, Header(alias="Mavsec-Key", description="The key's file, in base64.")]
_RAW: dict[str, Any] = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}
_CHUNK = 1 << 16


@router.post("/sign", response_class=Response, openapi_extra=_RAW)
async def sign_file(request: Request, key: KeyHeader, purpose: Purpose, name: Name = "file") -> Response:
    signer = Upload(name="the key", content=key).read("key", Key.from_bytes)
    async with _received(request) as file:
        with beside("key"):
            return download(f"{name}.sig", await run_in_threadpool(sealing.sign, file, signer, purpose))


@router.post("/verify", openapi_extra=_RAW)
async def verify_file(
    request: Request,
    site: SiteOf,
    signature: Annotated[str, Header(alias="Mavsec-Signature", description="The signature's file, in base64.")],
    purpose: Purpose,
    key: Annotated[str | None, Header(alias="Mavsec-Key", description="fleet.pub. Default: this node's fleet.")] = None,
    name: Name = "the file",
) -> Outcome:
    if key == "":
        raise invalid("key", "this file is empty; choose the fleet's fleet.pub")
    if key:
        fleet = Upload(name="the fleet's key", content=key).read("key", PublicFleet.from_bytes)
    elif site.node():
        fleet = keys.load_public_fleet(site.file.keys_folder())
    else:
        raise invalid("key", "this gateway is in no fleet, so choose a fleet.pub")
    proof = Upload(content=signature).read("signature", lambda data, _: data)
    async with _received(request) as file:
        with beside("signature"):
            signer = await run_in_threadpool(sealing.verify, file, proof, fleet, purpose, source=name)
    return Outcome(
        message=f"Good: {name} is a {purpose} signed by {signer.name or 'a key'} ({signer.certificate.fingerprint}).",
        notes=[f"Checked against fleet {fleet.fingerprint} as of its change {fleet.serial}."],
    )


@router.post("/seal", response_class=Response, openapi_extra=_RAW)
async def seal_file(request: Request, site: SiteOf, key: KeyHeader, name: Name = "file") -> Response:
    recipient = Upload(name="the key", content=key).read("key", Recipient.from_bytes)
    if (node := site.node()) and (fault := sealing.recipient_fault(recipient, node)):
        raise invalid("key", fault)

    def seal(source: BinaryIO, target: BinaryIO) -> str:
        with sealing.Writer(target, recipient) as writer:
            shutil.copyfileobj(source, writer)
        return f"{name}.sealed"

    return await _convert(request, seal)


@router.post("/open", response_class=Response, openapi_extra=_RAW)
async def open_file(request: Request, key: KeyHeader, name: Name = "file", recover: bool = False) -> Response:
    """With `recover`, a cut or damaged file gives what comes before the fault, under a name that says so."""
    opener = Upload(name="the key", content=key).read("key", Key.from_bytes)
    plain = name.removesuffix(".sealed")

    def unseal(source: BinaryIO, target: BinaryIO) -> str:
        try:
            target.writelines(sealing.read_chunks(source, opener, name))
        except sealing.BrokenFileError as fault:
            if not target.tell():
                raise invalid("file", f"{fault}; nothing comes before that, so nothing can be recovered") from None
            if not recover:
                raise invalid("recover", f"{fault}; {target.tell():,} bytes before that can be recovered") from None
            return f"recovered-{plain}"
        return plain

    return await _convert(request, unseal)


@asynccontextmanager
async def _received(request: Request) -> AsyncIterator[BinaryIO]:
    with files.explained("write to", tempfile.gettempdir()), tempfile.TemporaryFile() as file:
        async for chunk in request.stream():
            file.write(chunk)
        file.seek(0)
        yield file


async def _convert(request: Request, work: Callable[[BinaryIO, BinaryIO], str]) -> Response:
    """Nothing is sent until all of it is made, so a fault never leaves a part that looks whole."""
    async with _received(request) as source:
        with ExitStack() as stack:
            target = stack.enter_context(tempfile.TemporaryFile())
            name = await run_in_threadpool(work, source, target)
            stack.pop_all()
    return send_file(name, target, target.tell())


def send_file(name: str, file: BinaryIO, size: int) -> Response:
    """Sends the first `size` bytes, so a log that grows meanwhile does no harm. Closes the file."""

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            while chunk := file.read(min(_CHUNK, size - file.tell())):
                yield chunk

    headers = attachment(name) | {"Content-Length": str(size)}
    return StreamingResponse(chunks(), headers=headers, media_type="application/octet-stream")
