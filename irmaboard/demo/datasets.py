"""Writes the dataset directories of the demo's challenges, each with its `challenge.toml`."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import tomli_w

from irmaboard.demo.phantoms import NODE_NAMES, write_phantom_dataset
from irmaboard.demo.phantoms.findings import FINDING_PREVALENCES, write_findings_split
from irmaboard.evaluation.irma.code_table import CodeTable, get_builtin_code_table
from irmaboard.evaluation.readers.datasets.manifest import MANIFEST_FILE_NAME
from irmaboard.evaluation.schemes.irma import build_irma_schemes

FINISHED_PHASE = "round-1"
OPEN_PHASE = "round-2"
#: The test images are divided between the two phases.
CODES_IMAGE_COUNTS = {"train_count": 1200, "test_count": 600}
FINDINGS_IMAGE_COUNTS = {"train": 180, "test": 120}

_COMMON_SETTINGS = {
    "terms": "The images are synthetic and free to use. They are of no use for medical research.",
    "synthetic": True,
    "registration": "open",
}
_SYNTHETIC_NOTICE = (
    "A program drew the images, and no patient is in them. The teams whose names start with "
    "“Synthetic” are not people: each is a simple classifier that the demo trained when it "
    "first started, and its runs were scored like any other."
)


def write_codes_dataset(
    directory: Path, today: date, report_progress: Callable[[int, int], None]
) -> None:
    """Write the blind IRMA challenge. One phase closed before `today`, and the other is open.

    `report_progress(written_count, total_count)` counts images.
    """
    write_phantom_dataset(directory, report_progress=report_progress, **CODES_IMAGE_COUNTS)
    (directory / "codes.txt").write_text(_build_named_code_table().to_text(), "utf-8")
    test_table = directory / "synthetic_test_codes.csv"
    header, *rows = test_table.read_text("ascii").splitlines(keepends=True)
    test_table.unlink()
    day_offsets = {FINISHED_PHASE: (-28, -8), OPEN_PHASE: (-7, 365)}
    phases = []
    for index, (name, (opens, closes)) in enumerate(day_offsets.items()):
        (directory / f"{name}.csv").write_text("".join([header, *rows[index::2]]), "ascii")
        phases.append(
            {
                "name": name,
                "labels": f"{name}.csv",
                "images": "test",
                "opens": today + timedelta(days=opens),
                "closes": today + timedelta(days=closes),
                "public_share": 0.5,
                "daily_quota": 20,
            }
        )
    _write_manifest(
        directory,
        title="Phantom radiographs",
        description=(
            "Say what each radiograph shows: how it was taken, from which direction, which part "
            "of the body and which biological system.\n\nThe codes, the four schemes and the "
            "scoring are those of the ImageCLEF medical annotation task. "
            f"The phase {FINISHED_PHASE} has ended, with a final ranking and reports, and the "
            "login “participant” has two synthetic runs in it. "
            f"The phase {OPEN_PHASE} takes your runs.\n\n{_SYNTHETIC_NOTICE}"
        ),
        schemes=[{"name": scheme.name, "irma": True} for scheme in build_irma_schemes()],
        training={"labels": "synthetic_train_codes.csv", "images": "train"},
        phases=phases,
    )


def write_findings_dataset(
    directory: Path, today: date, report_progress: Callable[[int, int], None]
) -> None:
    """Write the multi-label benchmark, which opened before `today` and has no deadline."""
    written_count = 0
    for seed, (split, image_count) in enumerate(FINDINGS_IMAGE_COUNTS.items()):
        write_findings_split(directory, split, image_count=image_count, seed=seed)
        written_count += image_count
        report_progress(written_count, sum(FINDINGS_IMAGE_COUNTS.values()))
    scheme = {"name": "findings", "classes": list(FINDING_PREVALENCES), "multilabel": True}
    opens = today - timedelta(days=14)
    _write_manifest(
        directory,
        title="Phantom chest findings",
        description=(
            "Give each chest radiograph a probability for each of four findings. An image can "
            "have several findings, or none. Runs are ranked by the mean area under the ROC "
            f"curve.\n\n{_SYNTHETIC_NOTICE}"
        ),
        benchmark=True,
        schemes=[scheme | {"metrics": ["roc_auc", "average_precision"]}],
        training={"labels": "train.csv", "images": "train"},
        phases=[{"name": "test", "labels": "test.csv", "images": "test", "opens": opens}],
    )


def _write_manifest(directory: Path, **values: Any) -> None:
    (directory / MANIFEST_FILE_NAME).write_text(tomli_w.dumps(_COMMON_SETTINGS | values), "utf-8")


def _build_named_code_table() -> CodeTable:
    """Return the built-in code table, with names for the nodes that the phantoms use."""
    axes = get_builtin_code_table().axes
    return CodeTable(
        tuple(replace(axis, names={**axis.names, **NODE_NAMES[axis.name]}) for axis in axes)
    )
