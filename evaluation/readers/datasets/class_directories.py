"""Derivation of image ids and labels from a layout with one directory per class."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from irmaboard.evaluation.csv_writer import build_label_csv
from irmaboard.evaluation.id_paths import IdPath
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.normalization import get_common_prefix_length
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.readers.datasets.sources import SplitSource
from irmaboard.evaluation.readers.files.encoding import build_encoding_notes, require_legible_names
from irmaboard.evaluation.readers.files.entries import ZIP_ENCODING, FileEntry
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.schemes.base import Scheme

_NO_CLASS_MESSAGE = "the image is not in a class directory. Move it into one, or add a label table."
_IMAGES_DIRECTORY = re.compile(r"(?:jpeg)?images|imgs?|photos|pictures", re.IGNORECASE)
_MASK_WORD = r"masks?|seg|segs|segmentations?|annotations?|labels|gt|ground[ _-]?truths?"
_MASKS_DIRECTORY = re.compile(rf"(?:.*[ _-])?(?:{_MASK_WORD})", re.IGNORECASE)
_MASK_SUFFIX = re.compile(rf"[ _.-](?:{_MASK_WORD})(?=(?:[ _.-]?[0-9]+)?$)", re.IGNORECASE)


@dataclass(frozen=True)
class DirectoryLabels:
    """The labels, files and encoding notes that were derived from class directories."""

    #: The equivalent label table.
    table: InputFile
    files_by_id: dict[str, list[FileEntry]]
    notes: tuple[str, ...]


def read_class_directories(
    source: SplitSource, scheme_name: str, scheme: Scheme | None
) -> DirectoryLabels:
    """Label the images of `source` by their directories, in the scheme `scheme_name`.

    If `scheme` is None, the directory names define the classes. Raises `InputError` if an image is
    outside the class directories, or could be a segmentation mask.
    """
    images = [entry for entry in source.images if entry.is_image]
    if not images:
        message = "there are no labels or images. Add a label table, or a directory per class."
        raise InputError.from_message(message, source.name, code="empty_split")
    _reject_mask_directories(images, scheme)
    _reject_mask_files(images)
    classes = (
        [_find_class(entry, scheme) for entry in images] if scheme else _derive_classes(images)
    )
    ids = _derive_ids(images)
    files_by_id: dict[str, list[FileEntry]] = {}
    for image_id, entry in zip(ids, images, strict=True):
        if files_by_id.setdefault(image_id, [entry]) != [entry]:
            other_name = quote_value(files_by_id[image_id][0].name)
            raise InputError.from_message(
                f"{other_name} has the same name. Rename one of them.",
                entry.name,
                code="duplicate_image_file_name",
            )
    legacy_classes = [
        label for label, entry in zip(classes, images, strict=True) if entry.has_legacy_name
    ]
    subject = f"the zip of {source.name}"
    require_legible_names(subject, ZIP_ENCODING, legacy_classes)
    return DirectoryLabels(
        InputFile(source.name, build_label_csv(ids, {scheme_name: Labels.from_strings(classes)})),
        files_by_id,
        build_encoding_notes(subject, ZIP_ENCODING, legacy_classes),
    )


def _derive_ids(images: list[FileEntry]) -> list[str]:
    """Return each file's stem, with its directories and then its extension if stems repeat."""
    paths = [IdPath.from_cell(entry.name) for entry in images]
    ids = [path.stem for path in paths]
    if len(set(ids)) < len(ids):
        root_length = get_common_prefix_length(path.directories for path in paths)
        ids = ["/".join([*path.directories[root_length:], path.stem]) for path in paths]
    counts = Counter(ids)
    return [
        image_id + path.extension * (counts[image_id] > 1)
        for image_id, path in zip(ids, paths, strict=True)
    ]


def _find_class(entry: FileEntry, scheme: Scheme) -> str:
    """Return the class named by consecutive directories of `entry`: innermost, then longest."""
    for with_zips in (False, True):
        directories = _list_directories(entry, with_zips=with_zips)
        for end in range(len(directories), 0, -1):
            for start in range(end):
                if label := scheme.parse_truth_or_none("/".join(directories[start:end])):
                    return label
    raise InputError.from_message(
        _NO_CLASS_MESSAGE, entry.name, code="image_outside_class_directory"
    )


def _derive_classes(images: list[FileEntry]) -> list[str]:
    """Return the directory path of each image, without the common prefix and suffix.

    The name of a zip counts as a class only if all images have the same directories.
    """
    paths = [_list_directories(entry, with_zips=False) for entry in images]
    if len(set(paths)) == 1:
        paths = [_list_directories(entry, with_zips=True) for entry in images]
    root_length = get_common_prefix_length(paths)
    paths = [path[root_length:] for path in paths]
    for entry, path in zip(images, paths, strict=True):
        if not path:
            raise InputError.from_message(
                _NO_CLASS_MESSAGE, entry.name, code="image_outside_class_directory"
            )
    if {"test", "val", "validation"} & {path[0].lower() for path in paths if path[1:]}:
        message = (
            "the directories include a test or validation set. Give each set a separate zip or "
            "directory."
        )
        raise InputError.from_message(message, images[0].name, code="mixed_split_directories")
    suffix_length = get_common_prefix_length(path[:0:-1] for path in paths)
    paths = [path[: len(path) - suffix_length] for path in paths]
    return [
        "/".join(
            [
                path[0],
                *(
                    directory
                    for directory in path[1:]
                    if not _IMAGES_DIRECTORY.fullmatch(directory)
                ),
            ]
        )
        for path in paths
    ]


def _reject_mask_directories(images: list[FileEntry], scheme: Scheme | None) -> None:
    """Raise `InputError` if a directory could contain either a class or segmentation masks."""
    children = defaultdict[tuple[str, ...], set[str]](set)
    paths = {_list_directories(entry, with_zips=False) for entry in images}
    for path in paths:
        for depth, directory in enumerate(path):
            children[path[:depth]].add(directory)
    root_length = get_common_prefix_length(paths)
    for parent, names in sorted(children.items()):
        has_images_directory = any(map(_IMAGES_DIRECTORY.fullmatch, names))
        is_class_directory = len(parent) > root_length
        for name in sorted(names):
            if _IMAGES_DIRECTORY.fullmatch(name) or (scheme and scheme.parse_truth_or_none(name)):
                continue
            is_masks = _MASKS_DIRECTORY.fullmatch(name) and (
                has_images_directory or parent in paths
            )
            if is_masks or (has_images_directory and is_class_directory):
                path_name = "/".join([*parent, name])
                raise _build_mask_error(
                    f"does {name}/ contain masks of the images", name, path_name
                )


def _reject_mask_files(images: list[FileEntry]) -> None:
    """Raise `InputError` if a file such as `1_mask.png` is next to `1.png`."""
    paths = [IdPath.from_cell(entry.name) for entry in images]
    stems = {(path.directories, path.stem) for path in paths}
    for entry, path in zip(images, paths, strict=True):
        suffix = _MASK_SUFFIX.search(path.stem)
        if suffix and (path.directories, path.stem[: suffix.start()]) in stems:
            raise _build_mask_error("is this a mask of the image", f"*{suffix[0]}*", entry.name)


def _build_mask_error(question: str, pattern: str, file: str) -> InputError:
    return InputError.from_message(
        f'{question} next to it? If so, remove all masks, or add exclude = ["{pattern}"] '
        "below images in challenge.toml. If they should be classified, add a label table.",
        file,
        code="possible_mask_images",
    )


def _list_directories(entry: FileEntry, *, with_zips: bool) -> tuple[str, ...]:
    """Return the directory names in the path of `entry`.

    Without `with_zips`, a zip and a directory of the same name inside it are skipped, unless they
    directly contain the image.
    """
    components: Sequence[str] = entry.name.replace("\\", "/").split("/")[:-1]
    directories = []
    for index, component in enumerate(components):
        name, is_last = re.sub(r"(?i)\.zip$", "", component), index == len(components) - 1
        is_wrapper = name != component or (
            index and components[index - 1].lower() == f"{component.lower()}.zip"
        )
        if is_last or with_zips or not is_wrapper:
            directories.append(name)
    return tuple(directories)
