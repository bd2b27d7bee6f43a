"""An interrupted upload can be sent again from the Files page."""

import json

import pytest
from playwright.sync_api import expect

from tests.helpers.browser import set_password

pytestmark = pytest.mark.processes


def test_interrupted_upload_can_be_retried(deployment, new_page, tmp_path):
    deployment.start_site()
    account = json.loads(
        deployment.run_command("user", "add", "organizer", "--organizer", "--json").stdout
    )
    deployment.create_client(account["token"]).post("/challenges", json={"title": "X", "slug": "x"})
    page = new_page()
    page.goto(account["link"])
    set_password(page, "Change Password")
    page.goto(f"{deployment.url}/challenges/x/manage/files/")
    (labels_path := tmp_path / "labels.csv").write_text("image_id,label\n1,cat\n")
    card = page.get_by_role("region", name="Files of training")

    page.route("**/labels.csv", lambda route: route.abort(), times=1)
    card.get_by_label("Labels").set_input_files(labels_path)
    expect(card.get_by_role("alert")).to_contain_text("labels.csv")
    expect(card.get_by_label("Labels")).to_have_value("")
    card.get_by_role("button", name="Retry").click()
    expect(card.locator("code")).to_have_text("labels.csv")
    expect(card.get_by_role("alert")).to_have_count(0)
