"""The site preserves the organizer's image ids, whatever characters they contain."""

import csv
import html
import io
import re

import pytest

from irmaboard.evaluation.csv_writer import build_label_csv
from irmaboard.evaluation.id_paths import to_relative_path
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.normalization import unquote_cell
from tests.evaluation.dataset_files import DIFFICULT_IDS, TABLE_MANIFEST, encode_image
from tests.evaluation.run_files import write_files
from tests.helpers.datasets import extract_export
from tests.helpers.errors import assert_error_response, raises_problem
from tests.helpers.site import build_upload_form, drain_queues, get_leaderboard, publish_directory

MANIFEST = """
[training]
labels = "a.csv"
images = "train"
[[phases]]
labels = "b.csv"
images = "test"
"""


def build_table(image_ids):
    """Return a label table whose labels alternate between + and -."""
    labels = ["+-"[index % 2] for index in range(len(image_ids))]
    return build_label_csv(image_ids, {"label": Labels.from_strings(labels)})


def parse_ids(table):
    _, *rows = csv.reader(io.StringIO(table.decode()))
    return sorted(unquote_cell(row[0]) for row in rows)


def publish_with_ids(directory, image_ids, organizer):
    """Publish the benchmark `ids`, in which both sets have the ids `image_ids`."""
    table = build_table(image_ids)
    files = {"challenge.toml": MANIFEST, "a.csv": table, "b.csv": table}
    for index, image_id in enumerate(image_ids):
        files[f"train/{to_relative_path(image_id)}.png"] = encode_image(index)
        files[f"test/{to_relative_path(image_id)}.png"] = encode_image(100 + index)
    write_files(directory, files)
    publish_directory(directory, "ids", owner=organizer.user, benchmark=True)


@pytest.fixture(params=DIFFICULT_IDS.values(), ids=DIFFICULT_IDS)
def image_ids(request, organizer_client, tmp_path):
    """The ids of the published benchmark `ids`."""
    publish_with_ids(tmp_path / "data", request.param, organizer_client)
    return request.param


def test_ids_are_preserved_in_downloads_and_baseline_runs(image_ids, organizer_client, alice):
    alice.join_challenge("ids")
    for name in ("train-labels.csv", "test-ids.csv", "sample-run.csv"):
        assert parse_ids(alice.download_file("ids", name)) == sorted(image_ids)
    assert organizer_client.post("/challenges/ids/baselines", preset="majority").status_code == 202
    drain_queues()
    (row,) = get_leaderboard("ids")["rows"]
    run_file = alice.browser.get(f"/runs/{row['run']}/files/0").getvalue()
    assert parse_ids(run_file) == sorted(image_ids)


def test_ids_are_preserved_in_an_export(image_ids, organizer_client, alice, tmp_path):
    directory = extract_export(organizer_client, "ids", tmp_path / "export")
    publish_directory(directory, "copy", owner=organizer_client.user)
    for slug in ("ids", "copy"):
        assert alice.submit_and_score(slug, build_table(image_ids))["scores"]["total"] == 0
    expected_archive = alice.download_file("ids", "train-images.zip")
    assert alice.download_file("copy", "train-images.zip") == expected_archive


def test_gallery_links_each_id_to_its_image(image_ids, organizer_client):
    browser = organizer_client.browser
    page = browser.get("/challenges/ids/classes/label/images/", {"label": "+"}).text
    links = re.findall(r'<a href="([^"]*)"><img [^>]*>([^<]*)</a>', page)
    images = {html.unescape(text): browser.get(html.unescape(url)).content for url, text in links}
    assert images == {
        image_id: encode_image(index) for index, image_id in enumerate(image_ids) if index % 2 == 0
    }


def test_correction_with_two_spellings_of_one_id_returns_422(organizer_client, tmp_path):
    publish_with_ids(tmp_path / "data", ["ISIC_1", "ISIC_2"], organizer_client)
    form = build_upload_form(b"image_id,label\nISIC_1,-\nisic_1,+")
    response = organizer_client.api.post("/api/v1/challenges/ids/correction", form)
    assert_error_response(response, 422, "duplicate_image_id")


def test_private_image_is_detected_under_another_spelling_of_its_id(organizer_client, tmp_path):
    manifest = f'images_url = "https://example.org/"\n{TABLE_MANIFEST}public_share = 0\n'
    manifest += '[[phases]]\nname = "open"\nlabels = "c.csv"\npublic_share = 1'
    ids_by_file = {"a.csv": ["t1", "t2"], "b.csv": ["Q1", "Q2"], "c.csv": ["test/q1.png", "q3"]}
    tables = {name: build_table(image_ids) for name, image_ids in ids_by_file.items()}
    write_files(tmp_path, {"challenge.toml": manifest} | tables)
    with raises_problem("private_in_other_phase", match="test/q1.png"):
        publish_directory(tmp_path, "ids", owner=organizer_client.user)
