"""Each challenge in examples/challenges is published, and scores a run in its own format."""

import pytest

import irmaboard
from tests.examples.challenge_directories import (
    BUILDERS,
    EXAMPLES_DIRECTORY,
    read_example_manifest,
    write_example,
    write_run,
)
from tests.helpers.site import drain_queues, get_leaderboard, publish_directory


def test_every_example_has_synthetic_data():
    assert {path.name for path in EXAMPLES_DIRECTORY.iterdir()} == set(BUILDERS)


@pytest.mark.parametrize("name", BUILDERS)
def test_board_equals_an_independent_computation_and_the_offline_score(
    name, organizer, alice, tmp_path
):
    example = write_example(name, tmp_path / name)
    publish_directory(tmp_path / name, name, owner=organizer, benchmark=True)
    alice.submit_and_score(name, example.run)
    (row,) = get_leaderboard(name)["rows"]

    assert row["metrics"] == {
        scheme: pytest.approx(values, abs=1e-9) for scheme, values in example.metrics.items()
    }
    first_values = [
        example.metrics[scheme["name"]][scheme.get("metrics", ["error"])[0]]
        for scheme in read_example_manifest(name)["schemes"]
    ]
    assert row["scores"]["total"] == pytest.approx(example.total or sum(first_values), abs=1e-9)
    run_paths = write_run(example, tmp_path / "run")
    (truth_path,) = (tmp_path / name).glob("test.*")
    result = irmaboard.score(run_paths, truth_path, challenge=tmp_path / name)
    assert result.metrics == row["metrics"]


@pytest.mark.parametrize(
    "name", [name for name in BUILDERS if "training" in read_example_manifest(name)]
)
def test_majority_baseline_is_ranked(name, organizer_client, tmp_path):
    write_example(name, tmp_path / name)
    publish_directory(tmp_path / name, name, owner=organizer_client.user, benchmark=True)
    response = organizer_client.post(f"/challenges/{name}/baselines", preset="majority")
    assert response.status_code == 202, response.content
    drain_queues()
    assert [(row["rank"], row["team"]) for row in get_leaderboard(name)["rows"]] == [
        (1, "majority")
    ]
