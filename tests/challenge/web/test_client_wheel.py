"""The client wheel's routes, name and content."""

import io
import shutil
import zipfile
from importlib.metadata import PathDistribution, distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

import irmaboard
from irmaboard.challenge.web.client_wheel.builder import (
    CLIENT_DEPENDENCIES,
    build_wheel,
    get_client_wheel,
)


@pytest.fixture
def package_copy(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__", "baselines", "challenge")
    return shutil.copytree(Path(irmaboard.__file__).parent, tmp_path / "irmaboard", ignore=ignore)


def test_anonymous_request_gets_the_url_of_the_wheel(site, client):
    response = client.get(client.get("/api/v1/client").json()["url"])
    assert response.getvalue() == get_client_wheel().content


def test_url_of_another_version_is_not_found(site, client):
    assert client.get("/client/irmaboard_client-0.0.1-py3-none-any.whl").status_code == 404


def test_overview_shows_the_install_command(blind, client):
    url = client.get("/api/v1/client").json()["url"]
    assert f">pip install {url}<" in client.get("/challenges/blind/").text


def test_client_source_setting_replaces_the_wheel_on_the_overview(blind, client, settings):
    settings.CLIENT_SOURCE = "./mirror.whl"
    assert ">pip install ./mirror.whl<" in client.get("/challenges/blind/").text


def test_wheel_is_independent_of_location_timestamps_and_stray_files(package_copy):
    (package_copy / "client" / ".env").write_text("SECRET=1")
    assert build_wheel(package_copy, distribution("irmaboard")) == get_client_wheel()


def test_changed_code_changes_the_version(package_copy):
    (package_copy / "client" / "api.py").write_text("")
    wheels = (get_client_wheel(), build_wheel(package_copy, distribution("irmaboard")))
    assert len({parse_wheel_filename(wheel.file_name)[1] for wheel in wheels}) == 2


def test_metadata_matches_the_file_name_and_lists_the_client_dependencies():
    wheel = get_client_wheel()
    name, version, *_ = parse_wheel_filename(wheel.file_name)
    directory = f"irmaboard_client-{version}.dist-info/"
    metadata = PathDistribution(zipfile.Path(io.BytesIO(wheel.content), directory))
    assert (metadata.name, metadata.version) == (name, str(version))
    assert {Requirement(text).name for text in metadata.requires} == CLIENT_DEPENDENCIES
