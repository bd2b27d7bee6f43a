"""Writes phantom images and their labels in the directory layout of an IRMA release."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from irmaboard.demo.phantoms.canvas import Canvas
from irmaboard.demo.phantoms.catalog import CATALOG, View
from irmaboard.demo.phantoms.exposure import render_radiograph

_HEADER = "image_id;05_class;06_class;07_irma_code;08_irma_code"
_CLUTTER = r"\N"
_FIRST_ID = 10_001
_MIN_TRAINING_IMAGES_PER_CLASS = 2
# Drawing a patient is slower than rendering an image, so each patient has several images in
# different poses. No patient is in both the training and the test set.
_IMAGES_PER_PATIENT = 4
# The threads hold the GIL between OpenCV calls, so more threads are not faster.
_MAX_THREADS = 4


class _Patient(NamedTuple):
    split: str
    view: View
    image_ids: list[int]


def write_phantom_dataset(
    directory: Path,
    *,
    seed: int = 2009,
    train_count: int = 1200,
    test_count: int = 300,
    report_progress: Callable[[int, int], None] = lambda written_count, total_count: None,
) -> None:
    """Write `synthetic_{train,test}_codes.csv` and `{train,test}/ID.png` under `directory`.

    `report_progress(written_count, total_count)` counts images, and runs on the caller's thread.
    Raises ValueError if `train_count` is less than two per class, or `test_count` is less than 1.
    """
    min_train_count = _MIN_TRAINING_IMAGES_PER_CLASS * len(CATALOG)
    if train_count < min_train_count or test_count < 1:
        raise ValueError(
            f"train_count must be at least {min_train_count} and test_count at least 1, "
            f"not {train_count} and {test_count}."
        )
    rng = np.random.default_rng(seed)
    ids = iter((_FIRST_ID + rng.permutation(train_count + test_count)).tolist())
    weights = np.array([view.weight for view in CATALOG])
    counts = {
        "train": _MIN_TRAINING_IMAGES_PER_CLASS
        + _distribute_count(train_count - min_train_count, weights),
        # As in 2009, rare classes have a larger fraction of the test set than of the training set.
        "test": _distribute_count(test_count, np.sqrt(weights)),
    }
    patients: list[_Patient] = []
    for split, view_counts in counts.items():
        split_patients = list(_generate_patients(split, view_counts, ids))
        (directory / split).mkdir(parents=True, exist_ok=True)
        _write_codes(directory / f"synthetic_{split}_codes.csv", split_patients)
        patients += split_patients

    written_count = 0
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        # Each patient has a separate generator, so the pixels do not depend on thread scheduling.
        for image_count in pool.map(
            partial(_write_images, directory), patients, rng.spawn(len(patients))
        ):
            written_count += image_count
            report_progress(written_count, train_count + test_count)


def _distribute_count(total: int, weights: NDArray[np.float64]) -> NDArray[np.int64]:
    """Split `total` into integers proportional to `weights`, by the largest remainder method."""
    exact = total * weights / weights.sum()
    counts: NDArray[np.int64] = exact.astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts


def _generate_patients(
    split: str, counts: NDArray[np.int64], ids: Iterator[int]
) -> Iterator[_Patient]:
    for view, count in zip(CATALOG, counts, strict=True):
        for start in range(0, count, _IMAGES_PER_PATIENT):
            image_count = min(_IMAGES_PER_PATIENT, count - start)
            yield _Patient(split, view, [next(ids) for _ in range(image_count)])


def _write_codes(path: Path, patients: list[_Patient]) -> None:
    views = {image_id: patient.view for patient in patients for image_id in patient.image_ids}
    lines = [_HEADER]
    for image_id, view in sorted(views.items()):
        code_2007 = view.code if view.class_2006 else None
        cells = (image_id, view.class_2005, view.class_2006, code_2007, view.code)
        lines.append(";".join(str(cell or _CLUTTER) for cell in cells))
    path.write_text("\n".join(lines) + "\n", encoding="ascii", newline="\n")


def _write_images(directory: Path, patient: _Patient, rng: np.random.Generator) -> int:
    canvas = Canvas(patient.view.acquisition.field, rng)
    patient.view.draw(canvas)
    for image_id in patient.image_ids:
        # cv2.imwrite would fail silently, and on Windows for any path outside the code page.
        _, png = cv2.imencode(".png", render_radiograph(canvas, patient.view.acquisition, rng))
        (directory / patient.split / f"{image_id}.png").write_bytes(png.tobytes())
    return len(patient.image_ids)
