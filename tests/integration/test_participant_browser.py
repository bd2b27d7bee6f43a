"""A participant's workflow from sign-up to leaderboard, in Chromium and with real workers."""

import pytest
from playwright.sync_api import expect

from tests.helpers.browser import PASSWORD

pytestmark = pytest.mark.processes


def drop_file(page, name, text):
    transfer = page.evaluate_handle(
        "([name, text]) => { const t = new DataTransfer(); t.items.add(new File([text], name));"
        "return t; }",
        [name, text],
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})


def test_participant_signs_up_downloads_submits_and_is_ranked(
    deployment, dataset_directory, new_page
):
    page = new_page()
    deployment.run_command("publish", dataset_directory, "--slug", "x", "--benchmark")
    deployment.start_site("--no-workers")
    page.goto(deployment.url)
    page.get_by_role("link", name="Take part").click()
    page.get_by_role("link", name="Join and get the data").click()
    page.get_by_role("link", name="Sign up to join").click()
    page.get_by_label("Username").fill("carol")
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Sign Up").click()
    page.get_by_label("I accept these terms").check()
    page.get_by_role("button", name="Join").click()
    with page.expect_download() as download_info:
        page.get_by_role("link", name="sample-run.csv").click()
    sample_run = download_info.value.path().read_text()

    page.get_by_role("link", name="Submit a run").click()
    submit_button = page.get_by_role("button", name="Submit")
    drop_file(page, "bad.csv", sample_run + "nonsense,1,1,*,*\n")
    submit_button.click()
    expect(page.locator("#answer")).to_contain_text("bad.csv, line 62: 'nonsense'")
    drop_file(page, "run.csv", sample_run)
    page.get_by_label("Name").fill("My first")
    submit_button.click()
    expect(page.locator("#live")).to_contain_text("Queued")
    deployment.start_process("worker", "--queue", "scoring")
    expect(page.locator("#live")).to_contain_text("Scored")
    total = page.locator(".ranked").first.inner_text()
    page.get_by_role("link", name="Leaderboard").click()
    expect(page.locator("tr.own")).to_contain_text(f"1 carol My first {total}", use_inner_text=True)

    # The file names no scheme and covers only one. The page asks about both, and retains the
    # selected file.
    page.get_by_role("link", name="Submit", exact=True).click()
    codes = [f"{line.split(',')[0]} 1121-***-***-***" for line in sample_run.split()[1:]]
    drop_file(page, "codes.txt", "\n".join(codes))
    submit_button.click()
    page.get_by_label("Scheme of codes.txt").select_option("2007")
    submit_button.click()
    page.get_by_label("Submit it for these schemes only").check()
    submit_button.click()
    expect(page.locator("#live")).to_contain_text("it has no total")
    expect(page.locator("main")).to_contain_text("codes.txt was read as 2007")

    page.goto(f"{deployment.url}/api/v1/docs")
    expect(page.locator("body")).to_contain_text("/leaderboard")
