"""Every display of a score rounds it as a blind board does."""

import io
import re
import zipfile

import pytest

from irmaboard.cli import root_group
from irmaboard.evaluation.metrics.formatting import format_score
from irmaboard.terminal.text import format_table
from tests.helpers.site import build_run_csv, drain_queues


@pytest.mark.parametrize("value", [0.625, 0.375, 0.125, 2.675, 1.005, 0.995, 12.975000000000001])
def test_displayed_score_is_the_value_that_a_blind_board_ranks_by(value):
    assert float(format_score(value)) == round(value, 2)
    assert format_table([[value]], text_columns=[]) == format_score(value)


def test_negative_difference_that_rounds_to_zero_has_no_sign():
    assert format_score(-0.001) == "0.00"


def test_halfway_value_is_rounded_identically_in_every_output(
    benchmark, truth, alice, organizer_client, tmp_path, capsys
):
    # A wildcard for a whole axis costs 1/2 of that axis, and a code has four axes: 5 * 1/8.
    image_ids = [name for name, row in truth.items() if re.fullmatch(r"1\w{3}-.*", row["2008"])]
    predictions = truth | {
        name: truth[name] | {"2008": "****" + truth[name]["2008"][4:]}
        for name in [name for name in image_ids if truth[name]["2008"][3] != "0"][:5]
    }
    run = alice.submit_and_score("open", build_run_csv(predictions))
    assert run["scores"]["total"] == 0.625
    report_url = f"/runs/{run['id']}/report/"
    urls = ["/challenges/open/leaderboard/", "/challenges/open/runs/", f"/runs/{run['id']}/"]
    urls += [report_url, f"{report_url}?other={run['id']}"]
    for url in urls:
        organizer_client.browser.get(url)
    organizer_client.post_action("open", "make-paper-pack")
    drain_queues()
    outputs = {url: organizer_client.browser.get(url).text for url in urls}
    with zipfile.ZipFile(
        io.BytesIO(organizer_client.get("/challenges/open/paper").getvalue())
    ) as archive:
        outputs["LaTeX"] = archive.read(f"{benchmark.slug}/total-ranking.tex").decode()
    run_path, truth_path, report_path = (
        tmp_path / name for name in ("run.csv", "truth.csv", "report.html")
    )
    run_path.write_bytes(build_run_csv(predictions))
    truth_path.write_bytes(build_run_csv(truth))
    arguments = ["score", run_path, "--truth", truth_path, "--report", report_path]
    root_group(list(map(str, arguments)), standalone_mode=False)
    outputs |= {"command": capsys.readouterr().out, "offline report": report_path.read_text()}
    displayed = {name: set(re.findall(r"\b0\.6[23]\b", text)) for name, text in outputs.items()}
    assert displayed == {name: {"0.62"} for name in outputs}
