"""Downloads that can be resumed, of files that only ever grow."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

_CHUNK = 1 << 16
_RANGE = re.compile(r"bytes=([0-9]{1,18})-([0-9]{0,18})")


def send_range(request: Request, file: BinaryIO, stat: os.stat_result, headers: dict[str, str]) -> Response:
    """Closes the file. Its tag does not change as it grows, as that of Starlette's FileResponse would."""
    size, tag = stat.st_size, f'"{stat.st_ino:x}"'
    headers = headers | {"Accept-Ranges": "bytes", "ETag": tag}
    wanted = _RANGE.fullmatch(request.headers.get("range", "")) if request.headers.get("if-range", tag) == tag else None
    start, end = (int(wanted[1]), min(int(wanted[2] or size) + 1, size)) if wanted else (0, size)
    if wanted and start >= end:
        file.close()
        return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(start)
            while chunk := file.read(min(_CHUNK, end - file.tell())):
                yield chunk

    headers["Content-Length"] = str(end - start)
    if wanted:
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    return StreamingResponse(chunks(), 206 if wanted else 200, headers, "application/octet-stream")
