"""HTTP responses for resumable downloads."""

import re

from django.http import FileResponse, HttpRequest

from irmaboard.challenge.datasets.downloads import Download
from irmaboard.evaluation.limits import MEGABYTE


def build_download_response(request: HttpRequest, name: str, download: Download) -> FileResponse:
    """Return `download` as an attachment called `name`.

    A request with `Range: bytes=N-` gets the bytes from N on. Any other range gets the whole file,
    as HTTP allows.
    """
    etag = f'"{download.sha256}"'
    range_match = re.fullmatch(r"bytes=([0-9]{1,18})-", request.headers.get("Range", ""))
    start = (
        int(range_match[1]) if range_match and request.headers.get("If-Range", etag) == etag else 0
    )
    start = start if start < download.size else 0
    # With this type and `nosniff`, a browser neither renders the file nor runs it as a script.
    content_type = "application/octet-stream" if download.is_extra else None
    response = FileResponse(
        download.open(start), as_attachment=True, filename=name, content_type=content_type
    )
    response.block_size = MEGABYTE // 4
    response["ETag"], response["Accept-Ranges"] = etag, "bytes"
    response["Content-Length"] = download.size - start
    if start:
        response.status_code = 206
        response["Content-Range"] = f"bytes {start}-{download.size - 1}/{download.size}"
    return response
