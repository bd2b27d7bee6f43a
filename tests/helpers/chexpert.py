"""The CheXpert challenge, from its real test labels."""

from pathlib import Path

import tomli_w

FINDINGS = ("Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Pleural Effusion")


def write_chexpert_dataset(data_directory: Path, directory: Path) -> Path:
    """Write a manifest and the unedited truth from `data_directory` to `directory`. Return it."""
    directory.mkdir()
    (data_directory / "chexpert/groundtruth.csv").copy_into(directory)
    scheme = {"name": "findings", "classes": FINDINGS, "multilabel": True, "metrics": ["roc_auc"]}
    manifest = {
        "title": "CheXpert",
        "images_url": "https://example.org/chexpert",
        "schemes": [scheme],
        "phases": [{"name": "test", "labels": "groundtruth.csv"}],
    }
    (directory / "challenge.toml").write_text(tomli_w.dumps(manifest))
    return directory
