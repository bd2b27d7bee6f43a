"""The installed client wheel, in a process that can import only the wheel's dependencies."""

import subprocess
import sys
from importlib.metadata import distribution, distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.accounts.tokens import create_token
from irmaboard.challenge.web.client_wheel.builder import get_client_wheel
from tests.helpers.site import drain_queues, get_leaderboard, publish_directory

pytestmark = pytest.mark.processes
REPOSITORY_DIRECTORY = Path(__file__).parents[2]
NOTEBOOK_SCRIPT = """
import sys
sys.modules.update(fcntl=None, grp=None, pwd=None, resource=None)  # as on Windows
import numpy as np
import irmaboard

assert all(getattr(irmaboard, name) for name in irmaboard.__all__)
client = irmaboard.Client(*sys.argv[1:])
dataset = irmaboard.load_dataset(client.download_dataset("open", accept_terms=True))
assert dataset.test.images[0].dtype == np.uint8
classes = sorted(set(dataset.train.labels["2008"]))[:2]
run = irmaboard.build_run(dataset, np.full((len(dataset.test.ids), 2), 0.5), classes)
client.check_run("open", run)
client.submit_run("open", run, wait=False)
client.get_leaderboard("open")._repr_html_()
run.to_csv("run.csv")
"""


def link_dependencies(parent, directory):
    """Link the top-level entries of all that the distribution `parent` requires to `directory`."""
    for requirement in map(Requirement, parent.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate():
            dependency = distribution(requirement.name)
            for name in {file.parts[0] for file in dependency.files} - {"..", "__pycache__"}:
                if not (directory / name).exists():
                    (directory / name).symlink_to(dependency.locate_file(name))
            link_dependencies(dependency, directory)


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory, wheel = tmp_path_factory.mktemp("site-packages"), get_client_wheel()
    (path := tmp_path_factory.mktemp("wheel") / wheel.file_name).write_bytes(wheel.content)
    options = ("--no-deps", "--no-index", "--no-compile", "--target", directory)
    subprocess.run([sys.executable, "-m", "pip", "install", *options, path], check=True)
    link_dependencies(next(iter(distributions(path=[str(directory)]))), directory)
    return directory


@pytest.fixture
def run_python(site_directory, tmp_path):
    def run_isolated_process(*arguments, path_suffix=""):
        environment = {
            "PYTHONPATH": f"{site_directory}{path_suffix}",
            "IRMABOARD_HOME": str(tmp_path / "client-home"),
        }
        command = [sys.executable, "-S", *map(str, arguments)]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run_isolated_process


def test_wheel_downloads_builds_submits_and_scores(
    live_server, organizer, dataset_directory, run_python
):
    publish_directory(dataset_directory, "open", owner=organizer, benchmark=True)
    result = run_python("-c", NOTEBOOK_SCRIPT, live_server.url, create_token(add_user("alice")))
    assert result.returncode == 0, result.stderr
    drain_queues()
    total = get_leaderboard("open")["rows"][0]["scores"]["total"]
    truth_path = dataset_directory / "synthetic_test_codes.csv"
    result = run_python("-m", "irmaboard", "score", "run.csv", "--truth", truth_path)
    assert f"{total:.2f}" in result.stdout, result.stderr


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_root_command_needs_no_other_dependency(run_python, option):
    result = run_python("-m", "irmaboard", option)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("command", ["serve", "baseline list", "user list", "status"])
def test_other_command_says_what_to_install(run_python, command):
    result = run_python("-m", "irmaboard", *command.split())
    assert result.returncode == 1
    assert "pip install" in result.stderr
    assert "Traceback" not in result.stderr


def test_wheel_writes_no_file_into_the_full_package(site_directory):
    assert not (site_directory / "irmaboard").exists()


def test_editable_full_installation_takes_precedence(run_python):
    directory = REPOSITORY_DIRECTORY / ".editable"
    script = "import irmaboard; print(irmaboard.__file__)"
    result = run_python("-c", script, path_suffix=f":{directory}")
    assert Path(result.stdout.strip()).is_relative_to(directory), result.stderr
