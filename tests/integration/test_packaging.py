"""Each way of installing gives one top-level package, which a user's modules cannot shadow."""

import os
import pkgutil
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

REPOSITORY_DIRECTORY = Path(__file__).parents[2]
SUBPACKAGES = ("baselines", "challenge", "evaluation", "workers")
INSTALL_METHODS = ("editable", "wheel", "sdist", "git", "docker")
USER_SCRIPT = """
import site, sys
site.addsitedir(sys.argv[1])
sys.path.append(sys.argv[2])  # the dependencies, without the .pth file of the tests' installation
import baselines, challenge, evaluation.metrics, workers
import irmaboard
from irmaboard.baselines import presets
print(irmaboard.score_labels(["1", "2"], ["1", "3"], "2005").score, evaluation.metrics.OWNER)
"""


def run_command(*arguments, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        list(map(str, arguments)), cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def copy_entry(source, destination):
    if source.is_dir():
        shutil.copytree(source, destination, symlinks=True, ignore=lambda *_: ["__pycache__"])
    else:
        shutil.copy(source, destination)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A Git repository with the working tree's files that `.dockerignore` lets into an image."""
    directory = tmp_path_factory.mktemp("checkout")
    for name in (*list_docker_context(), ".editable", ".gitignore"):
        copy_entry(REPOSITORY_DIRECTORY / name, directory / name)
    run_command("git", "init", cwd=directory)
    run_command("git", "add", ".", cwd=directory)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    run_command("git", *identity, "commit", "--no-verify", "-m", "Test", cwd=directory)
    return directory


def list_docker_context():
    lines = (REPOSITORY_DIRECTORY / ".dockerignore").read_text().splitlines()
    return [line.removeprefix("!") for line in lines if line.startswith("!")]


def build_requirement(method, checkout, work_directory):
    """Return the arguments of `pip install` for the installation `method`."""
    if method == "editable":
        return ["--editable", checkout]
    if method == "git":
        return [f"git+{checkout.as_uri()}"]
    if method == "docker":
        for name in list_docker_context():
            copy_entry(checkout / name, work_directory / name)
        return [work_directory]
    run_command(
        sys.executable, "-m", "hatchling", "build", "-t", method, "-d", work_directory, cwd=checkout
    )
    return list(work_directory.iterdir())


@pytest.fixture(scope="module", params=INSTALL_METHODS)
def site_directory(request, checkout, tmp_path_factory):
    """A directory into which pip has installed irmaboard, without its dependencies."""
    directory = tmp_path_factory.mktemp("site")
    requirement = build_requirement(request.param, checkout, tmp_path_factory.mktemp("build"))
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--no-cache-dir")
    pip_install = (sys.executable, "-m", "pip", "install", *options, "--target", directory)
    run_command(*pip_install, *requirement, cwd=directory)
    return directory


def list_import_directories(site_directory):
    lines = (line for path in site_directory.glob("*.pth") for line in path.read_text().split("\n"))
    return [site_directory, *map(Path, filter(None, lines))]


def list_files(directory):
    return {
        path.relative_to(directory)
        for path in directory.rglob("*", recurse_symlinks=True)
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_only_top_level_package_is_irmaboard(site_directory):
    modules = pkgutil.iter_modules(map(str, list_import_directories(site_directory)))
    assert [module.name for module in modules] == ["irmaboard"]


def test_installation_has_every_module_template_and_static_file(site_directory, checkout):
    installed_files = list_files(list_import_directories(site_directory)[-1] / "irmaboard")
    assert Path("challenge/templates/base.html") in installed_files
    assert installed_files == list_files(checkout / "irmaboard")


def test_user_modules_with_our_subpackage_names_do_not_conflict(site_directory, tmp_path):
    for name in ("baselines", "challenge", "workers"):
        (tmp_path / f"{name}.py").touch()
    (tmp_path / "evaluation").mkdir()  # a namespace package, which any installed one would shadow
    (tmp_path / "evaluation" / "metrics.py").write_text("OWNER = 'user'")
    (tmp_path / "script.py").write_text(USER_SCRIPT)
    dependencies = sysconfig.get_path("purelib")
    output = run_command(
        sys.executable, "-S", "script.py", site_directory, dependencies, cwd=tmp_path
    )
    assert output.split() == ["1.0", "user"]


@pytest.mark.parametrize("name", SUBPACKAGES)
def test_subpackage_cannot_be_imported_under_a_second_name(name, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY_DIRECTORY)
    with pytest.raises(ImportError, match=f"irmaboard.{name}"):
        __import__(name)
