"""The example manifests reproduce published results from real, unedited files."""

import json
import shutil

import pytest
from click.testing import CliRunner

from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.datasets.selectors import load_images
from irmaboard.cli.score import score_run
from tests.examples.challenge_directories import EXAMPLES_DIRECTORY
from tests.helpers.errors import get_problem_codes
from tests.helpers.site import UserClient, get_leaderboard, publish_directory

CHEXPERT_AUCS = {"sensexdr": "0.927", "ihil": "0.927", "drnet": "0.926", "uestc": "0.924"}
ODIR_TOTAL = 0.7369248756074734


@pytest.fixture
def publish_truth(organizer, real_data, tmp_path):
    """Return a function that publishes a real truth as the only table of a benchmark."""

    def publish_benchmark(slug, truth_name, manifest=""):
        manifest = manifest or (EXAMPLES_DIRECTORY / slug / "challenge.toml").read_text()
        (directory := tmp_path / slug).mkdir()
        manifest = manifest.replace('[training]\nlabels = "train.csv"\n', "")
        (directory / "challenge.toml").write_text(manifest)
        shutil.copy(real_data / truth_name, directory / "test.csv")
        return publish_directory(directory, slug, owner=organizer, benchmark=True)

    return publish_benchmark


def invoke_score(run, truth, *options):
    return CliRunner().invoke(score_run, [str(run), "--truth", str(truth), "--json", *options])


def test_chexpert_board_shows_the_official_values(publish_truth, real_data, client):
    publish_truth("chexpert", "chexpert/groundtruth.csv")
    for team in CHEXPERT_AUCS:
        run = (real_data / f"chexpert/runs/{team}_predictions.csv").read_bytes()
        UserClient(add_user(team)).submit_and_score("chexpert", run)
    rows = get_leaderboard("chexpert")["rows"]
    values = [(row["team"], f"{row['scores']['total']:.3f}") for row in rows]
    assert values == list(CHEXPERT_AUCS.items())
    page = client.get("/challenges/chexpert/leaderboard/").text
    assert all(value in page for value in CHEXPERT_AUCS.values())


def test_odir_board_has_the_official_total(publish_truth, real_data, alice):
    publish_truth("odir", "odir/truth.csv")
    run = alice.submit_and_score("odir", (real_data / "odir/run.csv").read_bytes())
    assert run["scores"]["total"] == ODIR_TOTAL


def test_isic_one_hot_truth_is_published(publish_truth):
    manifest = """
        [[schemes]]
        name = "diagnosis"
        classes = ["MEL", "NV", "BCC", "AKIEC", "BKL", "DF", "VASC"]
        metrics = ["balanced_accuracy:ties=wrong", "roc_auc"]
        [[phases]]
        labels = "test.csv"
    """
    phase = publish_truth("isic", "isic2018/test-truth.csv", manifest)
    assert len(load_images(phase.test_set_id).names) == 1512


def test_chexpert_is_scored_without_a_manifest(real_data):
    paths = (
        real_data / "chexpert/runs/uestc_predictions.csv",
        real_data / "chexpert/groundtruth.csv",
    )
    output = json.loads(invoke_score(*paths, "--metric", "roc_auc").stdout)
    assert f"{output['scores']['total']:.3f}" == CHEXPERT_AUCS["uestc"]


def test_odir_is_scored_with_only_the_example_manifest(real_data):
    paths = real_data / "odir/run.csv", real_data / "odir/truth.csv"
    output = json.loads(invoke_score(*paths, "--challenge", EXAMPLES_DIRECTORY / "odir").stdout)
    assert output["scores"]["total"] == ODIR_TOTAL


def test_odir_without_a_manifest_asks_for_the_label_type(real_data):
    result = invoke_score(
        real_data / "odir/run.csv", real_data / "odir/truth.csv", "--metric", "f1"
    )
    assert get_problem_codes(result.exception) == ["ambiguous_label_type"]
