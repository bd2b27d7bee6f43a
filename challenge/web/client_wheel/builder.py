"""Builds the client wheel from the installed package, with the standard library alone.

The format is specified in https://packaging.python.org/specifications/binary-distribution-format/.
"""

import base64
import hashlib
import io
import re
import zipfile
from dataclasses import dataclass
from functools import cache
from importlib.metadata import Distribution, distribution
from pathlib import Path

#: Their version specifiers are those of the full installation.
CLIENT_DEPENDENCIES = frozenset(
    {"chardet", "click", "httpx", "numpy", "pillow", "pydantic", "tomli-w"}
)
_PACKAGE_PATTERNS = (
    "__init__.py",
    "__main__.py",
    "report.py",
    "truth_columns.py",
    "cli/*.py",
    "client/*.py",
    "config/__init__.py",
    "config/data_directory.py",
    "config/environment.py",
    "evaluation/**/*.py",
    "scoring/**/*.py",
    "server/__init__.py",
    "server/startup.py",
    "terminal/*.py",
)
#: Only the HTML report uses these, and it needs the site's templates.
_EXCLUDED_PATTERN = "evaluation/reports/*"
_TAG = "py3-none-any"


@dataclass(frozen=True)
class Wheel:
    file_name: str
    content: bytes


@cache
def get_client_wheel() -> Wheel:
    """Return the wheel of the running code. Each process builds it once."""
    return build_wheel(Path(__file__).parents[3], distribution("irmaboard"))


def build_wheel(package_directory: Path, source: Distribution) -> Wheel:
    """Return the client wheel of the package in `package_directory`, with the metadata `source`.

    Its version ends in a digest of its content. pip replaces an installed wheel by one from a URL
    whenever their versions differ.
    """
    files = {"irmaboard.py": _read_source(Path(__file__).with_name("launcher.py"))}
    for pattern in _PACKAGE_PATTERNS:
        for path in package_directory.glob(pattern):
            if not (name := path.relative_to(package_directory)).match(_EXCLUDED_PATTERN):
                files[f"irmaboard_client/irmaboard/{name.as_posix()}"] = _read_source(path)
    headers = _format_headers(source)
    digest = hashlib.sha256((headers + _format_record(files)).encode()).hexdigest()
    # pip would remove the leading zeros of a segment that has only digits.
    version = f"{source.version.partition('+')[0]}+h{digest[:10]}"
    info_directory = f"irmaboard_client-{version}.dist-info"
    info_files = {
        "METADATA": f"Metadata-Version: 2.4\nName: irmaboard-client\nVersion: {version}\n{headers}",
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: irmaboard\nRoot-Is-Purelib: true\nTag: {_TAG}\n",
        "entry_points.txt": "[console_scripts]\nirmaboard = irmaboard.cli:main\n",
        "licenses/LICENSE": source.read_text("licenses/LICENSE") or "",
    }
    files = dict(sorted(files.items()))
    files |= {f"{info_directory}/{name}": text.encode() for name, text in info_files.items()}
    record_name = f"{info_directory}/RECORD"
    files[record_name] = f"{_format_record(files)}{record_name},,\n".encode()
    return Wheel(f"irmaboard_client-{version}-{_TAG}.whl", _write_archive(files))


def _read_source(path: Path) -> bytes:
    """Return the content of `path`, independently of the checkout's line endings."""
    return path.read_text("utf-8").encode()


def _format_headers(source: Distribution) -> str:
    requirements = sorted(
        requirement
        for requirement in source.requires or ()
        if re.split(r"[^\w.-]", requirement)[0] in CLIENT_DEPENDENCIES
    )
    headers = [
        "Summary: The client and the scorer of an irmaboard site.",
        f"License-Expression: {source.metadata['License-Expression']}",
        "License-File: LICENSE",
        f"Requires-Python: {source.metadata['Requires-Python']}",
        *(f"Requires-Dist: {requirement}" for requirement in requirements),
    ]
    return "".join(f"{header}\n" for header in headers)


def _format_record(files: dict[str, bytes]) -> str:
    lines = []
    for name, content in sorted(files.items()):
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        lines.append(f"{name},sha256={digest.decode()},{len(content)}\n")
    return "".join(lines)


def _write_archive(files: dict[str, bytes]) -> bytes:
    """Return a zip without timestamps or compression, whose output depends on the zlib version."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content)
    return buffer.getvalue()
