"""A synthetic multi-label challenge with a test set only, and runs of scores for it."""

import csv
import io

import numpy as np
import tomli_w

FINDINGS = ("edema", "effusion", "nodule", "fracture")
PREVALENCES = (0.4, 0.3, 0.2, 0.15)
METRICS = ("roc_auc", "average_precision", "f1")
ROW_COUNT = 200
IMAGE_IDS = tuple(f"study{number}" for number in range(1, ROW_COUNT + 1))
#: Shape (ROW_COUNT, len(FINDINGS)), in the order of `IMAGE_IDS`, which is also the served order.
TRUTH = np.random.default_rng(0).random((ROW_COUNT, len(FINDINGS))) < PREVALENCES
#: The subgroup column `site`.
SITES = tuple(("north", "south")[row % 2] for row in range(ROW_COUNT))


def format_table(rows):
    """Return `rows` as the bytes of a CSV file."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def write_findings_dataset(directory, *, scheme=None, phase=None, columns=None, **settings):
    """Write the challenge to `directory`, and return `directory`.

    `scheme`, `phase` and `settings` override keys of `[[schemes]]`, `[[phases]]` and the top level
    of the manifest. `columns` adds columns to the multi-hot truth, as {name: a value per row}.
    """
    columns = {"image_id": IMAGE_IDS, "site": SITES, **(columns or {})}
    columns |= dict(zip(FINDINGS, TRUTH.T.astype(int), strict=True))
    default_scheme = {"name": "findings", "classes": FINDINGS, "multilabel": True}
    default_phase = {"name": "test", "labels": "truth.csv", "subgroup_columns": ["site"]}
    manifest = {
        "title": "Findings",
        "images_url": "https://example.org/findings",
        "schemes": [default_scheme | {"metrics": METRICS} | (scheme or {})],
        "phases": [default_phase | (phase or {})],
        **settings,
    }
    directory.mkdir(parents=True, exist_ok=True)
    rows = zip(*columns.values(), strict=True)
    (directory / "truth.csv").write_bytes(format_table([list(columns), *rows]))
    (directory / "challenge.toml").write_text(tomli_w.dumps(manifest))
    return directory


def generate_scores(quality=2.0, seed=0):
    """Return probabilities of the shape of `TRUTH`, rounded to 6 decimals.

    `quality` is the distance between the mean logits of positives and negatives, in standard
    deviations: 0 gives an AUC near 0.5, 1 near 0.76, 2 near 0.92, and 12 a perfect run.
    """
    noise = np.random.default_rng([1, seed]).standard_normal(TRUTH.shape)
    return (1 / (1 + np.exp(-(noise + quality * (TRUTH - 0.5))))).round(6)


def format_score_run(scores):
    """Return the run file with `scores`, which have the shape of `TRUTH`."""
    rows = ([image_id, *row] for image_id, row in zip(IMAGE_IDS, scores.tolist(), strict=True))
    return format_table([["image_id", *FINDINGS], *rows])


def build_score_run(quality=2.0, seed=0):
    """Return the run file with `generate_scores(quality, seed)`."""
    return format_score_run(generate_scores(quality, seed))
