"""Public datasets publish with their files unedited."""

import pytest

from irmaboard.challenge.datasets.ground_truth import load_truth
from irmaboard.challenge.datasets.selectors import load_images, load_training_set
from tests.helpers.manifests import write_dataset
from tests.helpers.site import publish_directory

CHEXPERT = ["Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Pleural Effusion"]
ISIC = ["MEL", "NV", "BCC", "AKIEC", "BKL", "DF", "VASC"]


@pytest.mark.parametrize(
    ("path", "scheme", "class_count", "row_count", "first_label"),
    [
        (
            "chexpert/groundtruth.csv",
            {"multilabel": True, "classes": CHEXPERT},
            5,
            500,
            "Cardiomegaly",
        ),
        ("odir/truth.csv", {"multilabel": True}, 8, 400, "C"),
        ("isic2018/test-truth.csv", {"classes": ISIC}, 7, 1512, "NV"),
        ("hmc-arff/ImCLEF07D_Test.arff", {}, 46, 1006, "1;1/1;1/1/0"),
    ],
)
def test_truth_publishes(
    site, real_data, tmp_path, path, scheme, class_count, row_count, first_label
):
    directory = write_dataset(
        tmp_path / "data",
        {path: (real_data / path).read_bytes()},
        scheme=scheme,
        phase={"labels": path, "keep_ids": True},
    )
    phase = publish_directory(directory, "real")
    assert len(load_training_set(phase.challenge.dataset_id).schemes[0].classes) == class_count
    assert len(load_images(phase.test_set_id).names) == row_count
    assert load_truth(phase.truth_id)["label"].get_label(0) == first_label
