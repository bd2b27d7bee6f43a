"""The output directory of `irmaboard download`. It holds one phase of one challenge.

A file that the user wrote or modified is never deleted or overwritten.
"""

from itertools import count, filterfalse
from pathlib import Path
from typing import Any

from irmaboard.client.download import compute_sha256
from irmaboard.evaluation.file_names import validate_file_name
from irmaboard.evaluation.problems import InputError, quote_value

#: Lists the checksum and name of every download, which distinguishes them from the user's files.
_CHECKSUMS_FILE = ".irmaboard-downloads"
_SLUG_FILE = ".irmaboard-challenge"


def initialize_download_directory(directory: Path, slug: str) -> None:
    """Create `directory` for the challenge `slug`. Raise InputError if it holds another one.

    The other challenge's files have the same names, so the download would replace them.
    """
    directory.mkdir(parents=True, exist_ok=True)
    slug_path = directory / _SLUG_FILE
    if slug_path.exists() and (existing_slug := slug_path.read_text("utf-8")) != slug:
        raise InputError.from_message(
            f"the directory holds the challenge {quote_value(existing_slug)}. "
            "Choose another output directory.",
            str(directory),
            code="directory_has_other_challenge",
        )
    slug_path.write_text(slug, "utf-8")


def plan_downloads(
    directory: Path, files: list[dict[str, Any]]
) -> tuple[list[dict[str, Any]], list[str]]:
    """Prepare `directory` for the listing `files`. Return those to download, and notes to print.

    Deletes outdated downloads, and renames the user's files that would be overwritten. While the
    listing has no test set, the test files of an earlier phase are retained. Raises InputError
    for a name that is not a plain file name.
    """
    for file in files:
        validate_file_name(file["name"])
    checksums_path = directory / _CHECKSUMS_FILE
    lines = checksums_path.read_text("utf-8").splitlines() if checksums_path.exists() else []
    downloaded = {(name, digest) for digest, _, name in (line.partition(" ") for line in lines)}
    pending_files = {file["name"]: file for file in files}
    has_test_set = "test-ids.csv" in pending_files
    if not has_test_set and (directory / "test-ids.csv").exists():
        del pending_files["challenge.toml"]  # the existing one describes the retained test files
    notes, deleted_names = [], []
    for name in sorted({*pending_files, *(name for name, _ in downloaded if has_test_set)}):
        if not (path := directory / name).is_file():
            continue
        digest = compute_sha256(path)
        if name in pending_files and digest == pending_files[name]["sha256"]:
            del pending_files[name]
        elif (name, digest) in downloaded:
            deleted_names.append(name)
            path.unlink()
        elif name in pending_files:
            candidates = (path.with_stem(f"{path.stem}-yours-{number}") for number in count(1))
            new_path = path.rename(next(filterfalse(Path.exists, candidates)))
            notes.append(f"{name} differed from the site's, and was renamed to {new_path.name}.")
    if deleted_names:
        notes.append(f"Deleted outdated downloads: {', '.join(deleted_names)}.")
    checksums = downloaded | {(file["name"], file["sha256"]) for file in files}
    checksums_path.write_text(
        "".join(f"{digest} {name}\n" for name, digest in sorted(checksums)), "utf-8"
    )
    return list(pending_files.values()), notes
