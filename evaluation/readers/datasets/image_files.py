"""Matching of image files to image ids."""

from collections import defaultdict
from collections.abc import Sequence

from irmaboard.evaluation.readers.files.entries import FileEntry
from irmaboard.evaluation.readers.labels.image_ids import UNKNOWN_INDEX, ImageIds

type ImageFiles = dict[str, list[FileEntry]]


def collect_image_paths(image_files: ImageFiles) -> set[str]:
    """Return the paths of all entries in `image_files`."""
    return {entry.name for entries in image_files.values() for entry in entries}


def find_image_files(entries: Sequence[FileEntry], ids: list[str]) -> ImageFiles:
    """Return the files among `entries` that match each of `ids`, omitting ids without one."""
    images = [entry for entry in entries if entry.is_image]
    indexes = ImageIds(ids).find_closest_indexes([entry.name for entry in images]).tolist()
    entries_by_index = defaultdict(list)
    for index, entry in zip(indexes, images, strict=True):
        entries_by_index[index].append(entry)
    entries_by_index.pop(UNKNOWN_INDEX, None)
    return {ids[index]: entries_by_index[index] for index in sorted(entries_by_index)}
