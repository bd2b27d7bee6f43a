"""Dataset directories that are written from a manifest and the text of their files."""

import csv

import tomli_w

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.datasets.reader import open_dataset


def write_dataset(directory, files, *, scheme=None, phase=None, **settings):
    """Write `files`, {name: text or bytes}, and a manifest with one scheme and the phase `test`.

    The scheme is named `label`, and the phase reads `truth.csv`. `scheme` and `phase` override
    their keys, and `settings` those of the top level. Returns `directory`.
    """
    manifest = {
        "schemes": [{"name": "label", **(scheme or {})}],
        "phases": [{"labels": "truth.csv", **(phase or {})}],
        **settings,
    }
    for name, content in {**files, "challenge.toml": tomli_w.dumps(manifest)}.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory


def read_dataset(directory, files, **options):
    """Return the dataset that `write_dataset` writes. Its images are not readable."""
    with open_dataset(write_dataset(directory, files, **options), Limits()) as dataset:
        return dataset


def parse_rows(content):
    """Return the rows of the CSV bytes `content`, each as {column: cell}."""
    return list(csv.DictReader(content.decode("utf-8-sig").splitlines()))
