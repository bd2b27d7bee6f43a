"""A small multi-label challenge whose hosted images have cases, weights, metadata and subgroups."""

import io

import numpy as np
from PIL import Image

from tests.helpers.findings import format_table
from tests.helpers.manifests import write_dataset

LABEL_SETS = ("bone/arm", "bone/leg;lung", "", "lung")
HIERARCHY = "parent,child\nbone,arm\nbone,leg\n*,lung\n"
COLUMNS = {
    "case_column": "study",
    "weight_column": "share",
    "metadata_columns": ["view"],
    "subgroup_columns": ["site"],
}
CASE_COUNT = 12


def build_study_table(first_id):
    """Return a label table with two images per study. The first study has weight 0."""
    rows = [
        [
            first_id + 2 * study + index,
            LABEL_SETS[study % 4],
            f"study-{first_id + study}",
            min(study, 2) / 2,
            view,
            ("north", "south", "east")[study % 3],
        ]
        for study in range(CASE_COUNT)
        for index, view in enumerate(("front", "side"))
    ]
    return format_table([["image", "label", "study", "share", "view", "site"], *rows])


def write_studies_dataset(directory):
    """Write the challenge, with 24 training and 24 test images, and return `directory`."""
    files = {"tree.csv": HIERARCHY}
    for name, first_id in (("training", 100), ("truth", 200)):
        files[f"{name}.csv"] = build_study_table(first_id)
        for image_id in range(first_id, first_id + 2 * CASE_COUNT):
            pixels = np.random.default_rng(image_id).integers(0, 256, (8, 8), np.uint8)
            Image.fromarray(pixels).save(png := io.BytesIO(), "PNG")
            files[f"images/{image_id}.png"] = png.getvalue()
    return write_dataset(
        directory,
        files,
        scheme={"multilabel": True, "hierarchy": "tree.csv", "metrics": ["f1", "roc_auc"]},
        phase=COLUMNS | {"public_share": 0.5},
        training={"labels": "training.csv", **COLUMNS},
        ranking={"tie_break": "label/roc_auc"},
    )
