"""The layout of file names in storage. Database rows and backups contain these values."""

#: Prefix of the base name of a file that is being written. Listings omit such files.
TEMP_FILE_PREFIX = ".draft-"
#: Holds one subdirectory of temporary files per job. Backups omit it.
SCRATCH_DIRECTORY = "scratch"
#: The top-level directories, or key prefixes, of all stored files.
STORAGE_DIRECTORIES = (
    "originals",
    "uploads",
    "image-sets",
    "models",
    "papers",
    "archives",
    SCRATCH_DIRECTORY,
)


def get_upload_name(digest: str) -> str:
    """Return the storage name of the uploaded file whose SHA-256 is `digest`."""
    return f"originals/{digest[:2]}/{digest}"
