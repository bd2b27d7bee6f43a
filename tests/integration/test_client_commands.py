"""The participant's commands, against a running site."""

import html
import json
import re
import stat
import uuid

import httpx
import pytest

from tests.harness.deployment import Deployment

pytestmark = pytest.mark.processes
REVOKE_LATEST_APPROVAL = """
from irmaboard.challenge.teams.models import Membership
member = Membership.objects.latest('pk')
member.challenge.teams.filter(pk=member.team_id).update(is_approved=False)
member.challenge.notices.create(user=member.user, text='Approval revoked.')
member.challenge.invitations.create(code='abc')
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, shapes_directory):
    with Deployment(tmp_path_factory.mktemp("site") / "home") as deployment:
        deployment.run_command("publish", shapes_directory, "--slug", "shapes")
        deployment.start_site()
        yield deployment


@pytest.fixture
def username():
    return f"user{uuid.uuid4().hex[:8]}"


@pytest.fixture
def token(server, username):
    return server.add_user(username)


@pytest.fixture
def cli(tmp_path):
    """Runs commands in `tmp_path`, with a data directory other than the server's."""
    return Deployment(tmp_path / "home")


@pytest.fixture
def data_directory(server, cli, token, tmp_path):
    """The challenge's downloads, after a new user has logged in and joined."""
    cli.run_command("login", f"{server.url}/challenges/shapes/", "--token", token)
    cli.run_command("download", "shapes", "--accept-terms")
    return tmp_path / "data"


def test_commands_on_the_overview_page_lead_to_a_score(server, cli, username, token):
    page = httpx.get(f"{server.url}/challenges/shapes/").text
    commands = html.unescape(re.search(r'id="commands">(.*?)<', page, re.DOTALL)[1]).splitlines()
    login, download, check, submit = (command.split()[1:] for command in commands)
    assert "irmaboard login" in cli.run_command(*download, check=False).stderr
    assert "unknown or revoked" in cli.run_command(*login, stdin="wrong\n", check=False).stderr
    cli.run_command(*login, stdin=f"{token}\n")
    assert stat.S_IMODE((cli.home / "login.json").stat().st_mode) == 0o600
    assert "--accept-terms" in cli.run_command(*download, check=False).stderr
    cli.run_command(*download, "--accept-terms")
    assert "The run is valid" in cli.run_command(*check).stdout
    output = cli.run_command(*submit).stdout
    total = re.search(r"total +([\d.]+)", output)[1]
    assert "Runs left: 4." in output
    assert re.search(rf"{username}.* {total}", cli.run_command("leaderboard", "shapes").stdout)
    assert "Runs left: 4." in cli.run_command(*submit).stdout


def test_download_resumes_or_restarts_a_partial_file(server, cli, token, data_directory):
    zip_path = data_directory / "train-images.zip"
    content = zip_path.read_bytes()
    response = server.create_client(token).get(
        "/challenges/shapes/data/train-images.zip", headers={"Range": "bytes=100000-"}
    )
    assert (response.status_code, response.content) == (206, content[100000:])
    partial_path = data_directory / f".train-images.zip.{response.headers['ETag'][1:17]}.part"
    for partial_content in (content[:5000], b"corrupt"):
        zip_path.unlink()
        partial_path.write_bytes(partial_content)
        (data_directory / "test-ids.csv").write_text("edited")
        assert "2 are new" in cli.run_command("download", "shapes").stdout
        assert zip_path.read_bytes() == content
        assert not list(data_directory.glob("*.part"))
    assert [path.read_text() for path in data_directory.glob("test-ids-yours-*")] == ["edited"] * 2


def test_download_of_an_unreleased_phase_preserves_the_manifest(cli, data_directory):
    manifest = (data_directory / "challenge.toml").read_text()
    command = ["download", "shapes", "--phase", "final"]
    cli.run_command(*command)
    assert (data_directory / "challenge.toml").read_text() == manifest
    assert "not released" in cli.run_command(*command, "--out", "other").stdout


def test_single_scheme_run_requires_scheme_and_partial_options(cli, data_directory):
    image_ids = (data_directory / "test-ids.csv").read_text().split()[1:]
    (data_directory / "one.txt").write_text("".join(f"{image_id} *\n" for image_id in image_ids))
    command = ["submit", "shapes", "data/one.txt"]
    result = cli.run_command(*command, check=False)
    assert result.returncode == 1
    assert "shape or style" in result.stderr
    command += ["--scheme", "data/one.txt=style"]
    assert "--partial" in cli.run_command(*command, check=False).stderr
    run = json.loads(cli.run_command(*command, "--partial", "--json", "--method", "None").stdout)
    assert (run["scores"], run["method"]) == ({"style": 15}, "None")


def test_baselines_and_scoring_work_offline_with_a_custom_hierarchy(
    cli, data_directory, shapes_directory, subtests
):
    for preset in ("svm-low-confidence", "pct-forest"):
        with subtests.test(preset):
            cli.run_command("baseline", "run", preset, data_directory, "--out", "run.csv")
            run = json.loads(cli.run_command("submit", "shapes", "run.csv", "--json").stdout)
            assert run["scores"]["total"] < 15  # a run of wildcards costs 30
    options = ["--truth", shapes_directory / "training.csv", "--challenge", data_directory]
    result = cli.run_command("score", data_directory / "train-labels.csv", *options, "--json")
    assert json.loads(result.stdout)["scores"]["total"] == 0


def test_export_can_be_published_again(server, tmp_path):
    server.run_command("export", "shapes", tmp_path / "export")
    assert "blind" in server.run_command("publish", tmp_path / "export", "--slug", "copy").stdout


def test_export_rejects_a_non_empty_directory(server, tmp_path):
    (tmp_path / "notes.txt").touch()
    assert "not empty" in server.run_command("export", "shapes", tmp_path, check=False).stderr


def test_download_prints_a_notice_and_redeems_an_invitation_for_a_pending_request(
    server, cli, data_directory
):
    server.run_python(REVOKE_LATEST_APPROVAL)
    result = cli.run_command("download", "shapes", check=False)
    assert result.returncode != 0
    assert "Approval revoked." in result.stderr
    assert (
        "files of the phase" in cli.run_command("download", "shapes", "--invitation", "abc").stdout
    )
