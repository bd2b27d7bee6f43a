"""Image ids keep the organizer's spelling, and tolerant matching never confuses two of them."""

import csv
import io

import pytest

from irmaboard.evaluation.csv_writer import build_label_csv
from irmaboard.evaluation.id_paths import find_possible_matches, to_relative_path
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.id_list import read_id_list
from irmaboard.evaluation.readers.labels.image_ids import UNKNOWN_INDEX, ImageIds
from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.dataset_files import DIFFICULT_IDS, TABLE_MANIFEST, encode_image
from tests.evaluation.run_files import (
    assert_problem,
    build_workbook,
    capture_input_error,
    read_run_labels,
    read_truth,
)

SCHEMES = [FlatScheme("label", ["a", "b"])]


def build_labels(ids):
    return ["ab"[index % 2] for index in range(len(ids))]


def build_table(ids):
    return build_label_csv(ids, {"label": Labels.from_strings(build_labels(ids))})


@pytest.mark.parametrize("ids", DIFFICULT_IDS.values(), ids=DIFFICULT_IDS)
def test_ids_round_trip_through_csv(ids):
    assert read_truth(build_table(ids), schemes=SCHEMES).images.names == ids
    assert read_id_list(InputFile("ids.csv", build_label_csv(ids, {})), SCHEMES, Limits()) == ids
    assert read_run_labels(build_table(ids), ids=ids[::-1], schemes=SCHEMES) == {
        "label": build_labels(ids)[::-1]
    }


@pytest.mark.parametrize("kind", [kind for kind in DIFFICULT_IDS if kind != "formulas"])
def test_csv_module_reads_exported_ids_unchanged(kind):
    rows = list(csv.reader(io.StringIO(build_table(DIFFICULT_IDS[kind]).decode())))
    assert [row[0] for row in rows[1:]] == DIFFICULT_IDS[kind]


def test_formula_like_ids_are_escaped():
    lines = build_label_csv(["=1+1", "@SUM(A1)", "-cmd|x!A0"], {}).decode().replace('"', "").split()
    assert lines[1:] == ["'=1+1", "'@SUM(A1)", "'-cmd|x!A0"]


@pytest.mark.parametrize(
    ("ids", "cell", "expected"),
    [
        ("case", "aB3x", "aB3x.jpg"),
        ("case", "/data/Ab3x.png", "Ab3x.jpg"),
        ("case", "isic_0034524", "ISIC_0034524.jpg"),
        ("case", "ab3x.jpg", None),
        ("directories", "D:\\Data\\P02\\s1\\front.JPG", "p02/s1/front.jpg"),
        ("directories", "side", "p02/s1/side.jpg"),
        ("directories", "s1/front.jpg", None),
        ("directories", "p01/s1/side.jpg", None),
        ("studies", "/mnt/mura-small/patient2/study1", "valid/patient2/study1/"),
        ("extensions", "images/1.jpg.png", "1.jpg"),
        ("extensions", "1", None),
        ("extensions", "2", "2.png"),
        ("zeros", "007.png", "007"),
        ("zeros", "070", "70"),
        ("zeros", "07", None),
    ],
)
def test_cell_matches_only_if_unambiguous(ids, cell, expected):
    names = DIFFICULT_IDS[ids]
    expected_index = names.index(expected) if expected else UNKNOWN_INDEX
    assert ImageIds(names).find_indexes([cell]).tolist() == [expected_index]


def test_ambiguous_id_error_lists_candidates():
    error = capture_input_error(
        build_table(["ab3x"]), ids=DIFFICULT_IDS["case"], schemes=SCHEMES, subset=True
    )
    assert_problem(error, "ambiguous_image_id", "line 2", "'ab3x'", "'aB3x.jpg' or 'Ab3x.jpg'")


@pytest.mark.parametrize(
    "content",
    [
        "# our labels, final\n#1.png,a\n#second,half\n# 3,b\nq2,b\n#tag,a\nq3,a\n",
        '#image_id label\n#1.png "a"\nq2 b\n#tag a\nq3 a\n## 4 b',
        build_workbook({"Sheet": [["id,label"], ["#1.png,a"], ["q2,b"], ["#tag,a"], ["q3,a"]]}),
    ],
    ids=["commas", "spaces", "workbook"],
)
def test_hash_prefixed_ids_are_distinguished_from_comments(content):
    ids = ["#1.png", "q2", "#tag", "q3"]
    assert read_truth(content, schemes=SCHEMES).images.names == ids
    assert read_run_labels(content, ids=ids, schemes=SCHEMES) == {"label": ["a", "b", "a", "a"]}


def test_commented_out_row_is_ignored():
    assert read_run_labels("#1,b\n1,a\n#2,a\n2,b", ids=["1", "2"], schemes=SCHEMES) == {
        "label": ["a", "b"]
    }


def test_similar_ids_match_distinct_files_and_features(read_dataset):
    gray_levels = {"p1/f.png": 1, "p2/f.png": 2, "p3/f.png": 3, "p3/F.png": 4}
    ids = list(gray_levels)
    files = {f"images/{name}": encode_image(gray_level) for name, gray_level in gray_levels.items()}
    files |= {"a.csv": build_table(ids[:2]), "b.csv": build_table(ids[2:])}
    files["f.csv"] = "id,x\n" + "".join(
        f"{name},{gray_level}\n" for name, gray_level in gray_levels.items()
    )
    dataset = read_dataset(TABLE_MANIFEST.replace("labels", 'features = "f.csv"\nlabels'), files)
    for split in (dataset.train, dataset.test):
        assert [split.image_files[name][0].name for name in split.ids] == [
            f"images/{name}" for name in split.ids
        ]
        assert split.features[:, 0].tolist() == [gray_levels[name] for name in split.ids]


def test_file_matching_training_and_test_id_is_rejected(read_dataset):
    files = {"a.csv": build_table(["aB", "c"]), "b.csv": build_table(["Ab"])}
    files |= {"Ab.png": encode_image(1), "c.png": encode_image(2)}
    error = capture_input_error(TABLE_MANIFEST, files, reader=read_dataset)
    assert_problem(error, "image_file_in_both_splits", "Ab.png", "'aB'", "'Ab'")


@pytest.mark.parametrize(
    ("image_id", "expected"),
    [("/a/../b/1.png", "a/b/1.png"), ("C:\\a\\1", "a/1"), ("a/study1/", "a/study1"), ("1", "1")],
)
def test_id_path_cannot_escape_archive(image_id, expected):
    assert to_relative_path(image_id) == expected


def test_ids_with_same_key_match_unless_directories_differ():
    ids = ["1877.PNG", "x/2.png", "3", "b/4.png"]
    assert find_possible_matches(ids, ["01877", "2", "y/3", "a/4.png"]) == [True, True, True, False]
