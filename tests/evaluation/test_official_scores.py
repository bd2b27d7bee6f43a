"""Comparisons with the official evaluator and the IRMA files in IRMABOARD_TEST_DATA."""

import json

import pytest

import irmaboard
from irmaboard.evaluation.irma.code_table import get_builtin_code_table, parse_irma_code_table
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.datasets.features import read_features
from irmaboard.evaluation.readers.datasets.reader import open_dataset
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from irmaboard.evaluation.schemes.class_codes import infer_class_codes


@pytest.fixture(scope="module")
def irma_truth(real_data):
    return irmaboard.read_truth(next(real_data.glob("irma2009/*test_codes*")))


@pytest.fixture(scope="module")
def dataset(real_data):
    with open_dataset(real_data / "irma2009", Limits()) as irma_dataset:
        yield irma_dataset


def test_image_errors_match_official_evaluator(real_data):
    lines = (real_data / "official-scores/pairs.tsv").read_text().splitlines()[1:]
    true_labels, predicted_labels, expected = zip(*map(str.split, lines), strict=True)
    errors = irmaboard.score_labels(true_labels, predicted_labels).image_errors.tolist()
    assert len(errors) == 4000
    assert errors == pytest.approx(list(map(float, expected)), abs=1e-9, rel=0)


@pytest.mark.parametrize("run", ["nearest", "hedged.csv", "dont-know.csv"])
def test_run_scores_match_official_evaluator(real_data, irma_truth, run):
    directory = real_data / "official-scores"
    files = sorted((directory / run).glob("*.txt")) or directory / run
    expected = json.loads((directory / "expected.json").read_text())[run]
    assert irmaboard.score(files, irma_truth).scores == pytest.approx(expected, abs=1e-9, rel=0)


def test_scored_image_counts_exclude_clutter(real_data, irma_truth):
    result = irmaboard.score(real_data / "official-scores/hedged.csv", irma_truth)
    assert [errors.scored.sum() for errors in result.schemes.values()] == [1639, 1353, 1353, 1733]


def test_builtin_branching_matches_official_code_table(real_data):
    path = real_data / "irma2009/code-2008-04-14.txt"
    official_table = parse_irma_code_table(path.read_text(), path.name)
    for builtin_axis, official_axis in zip(
        get_builtin_code_table().axes, official_table.axes, strict=True
    ):
        branching = {
            node: "".join(sorted(children))
            for node, children in official_axis.children.items()
            if children != "0"
        }
        assert builtin_axis.children == branching


def test_dataset_without_images_has_published_split_sizes(dataset):
    assert (len(dataset.train.ids), len(dataset.test.ids)) == (12677, 1733)
    assert dataset.test.image_files == {}


def test_training_labels_have_published_class_counts(dataset):
    classes = [set(labels.count_labels()) - {"C"} for labels in dataset.train.labels.values()]
    assert list(map(len, classes)) == [57, 116, 116, 193]


def test_dataset_code_table_provides_node_names(dataset):
    descriptions = dataset.schemes[-1].table.describe_code("1121-127-700-500")
    assert "plain radiography" in descriptions["technique"]


@pytest.mark.parametrize("scheme_index", [0, 1])
def test_inferred_class_codes_match_published_codes(real_data, dataset, scheme_index):
    scheme = dataset.schemes[scheme_index]
    lines = (real_data / f"classes/{scheme.name[2:]}-classes.txt").read_text().split()
    published = dict(line.split(";") for line in lines)
    assert infer_class_codes(scheme, dataset.schemes, dataset.train.labels) == published


def test_edge_histogram_file_is_read_as_features(real_data, dataset):
    file = InputFile.from_path(real_data / "edge-histograms.txt", Limits())
    images = ImageIds(dataset.train.ids + dataset.test.ids)
    features = read_features(file, images, dataset.schemes, Limits())
    assert features.shape == (14410, 80)
    assert features[images.names.index("4339"), :3].tolist() == [2, 2, 5]
