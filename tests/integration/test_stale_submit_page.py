"""The Submit page keeps its files when the terms or the session change while it is open."""

import pytest
from playwright.sync_api import expect

from tests.helpers.browser import click_links, set_password

pytestmark = pytest.mark.processes


def test_selected_file_survives_changed_terms_and_an_expired_csrf_token(
    deployment, shapes_directory, new_page
):
    token = deployment.add_user("organizer", "--organizer")
    deployment.run_command("publish", shapes_directory, "--slug", "shapes", "--owner", "organizer")
    deployment.start_site("--no-workers")
    client = deployment.create_client(token)
    client.post("/challenges/shapes/join", json={"accept_terms": True}).raise_for_status()
    content = client.get("/challenges/shapes/data/sample-run.csv").content
    page = new_page()
    page.goto(deployment.run_command("user", "link", "organizer").stdout.strip())
    set_password(page, "Change Password")
    page.goto(f"{deployment.url}/challenges/shapes/submit/")
    page.set_input_files("[type=file]", {"name": "a.csv", "mimeType": "", "buffer": content})

    client.post("/challenges/shapes/edit-settings", json={"terms": "No sharing."})
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#answer")).to_contain_text("terms have changed")
    expect(page.locator("#answer")).not_to_contain_text("No sharing.")
    with page.context.expect_page() as popup_info:
        click_links(page, "Read and accept the terms")
    popup_info.value.get_by_label("I accept these terms").check()
    popup_info.value.get_by_role("button", name="Go on").click()
    expect(popup_info.value.locator(".success")).to_be_visible()

    page.context.clear_cookies(name="csrftoken")
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#live")).to_contain_text("Queued")
