"""The client refuses a listed file name that is unsafe on any system."""

import pytest

from irmaboard.client.download_directory import plan_downloads
from tests.helpers.errors import raises_problem


@pytest.mark.parametrize("name", ["..", "C:paper.pdf", "NUL", ".irmaboard-downloads"])
def test_unsafe_name_is_rejected_before_any_write(tmp_path, name):
    with raises_problem("invalid_file_name"):
        plan_downloads(tmp_path, [{"name": name, "sha256": "0" * 64}])
    assert list(tmp_path.iterdir()) == []
