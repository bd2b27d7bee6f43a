"""Organizers choose and change the metrics in Chromium, with real workers."""

import json

import pytest
from playwright.sync_api import expect

from tests.helpers.browser import click_links, set_password, submit_form
from tests.helpers.findings import build_score_run, write_findings_dataset

pytestmark = pytest.mark.processes


def open_editor(page, url):
    page.goto(f"{url}/challenges/findings/manage/")
    click_links(page, "Metrics", "Choose the metrics…")


def add_metric(page, title):
    page.get_by_text("Add a metric", exact=True).click()
    page.get_by_role("button", name=f"Add {title}", exact=True).click()


def sign_in_organizer(deployment, page, name):
    result = deployment.run_command("user", "add", name, "--organizer", "--json")
    account = json.loads(result.stdout)
    page.goto(account["link"])
    set_password(page, "Change Password")
    return deployment.create_client(account["token"])


def test_metrics_are_edited_previewed_and_applied(deployment, new_page, tmp_path):
    deployment.start_site()
    page, other_page = (
        new_page(),
        new_page(viewport={"width": 390, "height": 844}, color_scheme="dark"),
    )
    organizer = sign_in_organizer(deployment, page, "first")
    sign_in_organizer(deployment, other_page, "second")
    directory = write_findings_dataset(tmp_path / "findings", scheme={"metrics": ["f1"]})
    deployment.run_command("publish", directory, "--slug", "findings", "--owner", "first")
    organizer.post("/challenges/findings/add-organizer", json={"username": "second"})
    for quality, client in enumerate(deployment.add_participants(["ann", "ben"], "findings"), 1):
        files = {"file": ("run.csv", build_score_run(quality))}
        client.post("/challenges/findings/runs", files=files).raise_for_status()
    deployment.wait_for_leaderboard("findings", 2)
    open_editor(page, deployment.url)
    open_editor(other_page, deployment.url)

    add_metric(page, "ROC AUC")
    page.get_by_role("button", name="Move up").click()
    f1_row = page.get_by_role("group", name="F1")
    f1_row.get_by_text("Parameters").click()
    f1_row.get_by_label("average", exact=True).select_option("micro")
    f1_row.get_by_label("threshold").fill("0.4")
    f1_row.get_by_label("threshold").press("Enter")
    expect(f1_row).to_contain_text("A score above 0.4")
    page.get_by_label("Choose the terms and their weights").check()
    page.get_by_label("Weight of ROC AUC").fill("3")
    page.get_by_label("Weight of F1").fill("1")
    submit_form(page, "Preview the change", {"Method": "mean"})
    expect(page.locator("main")).to_contain_text("How the boards would move")

    add_metric(other_page, "Log loss")
    submit_form(other_page, "Preview the change", {"Equal values": "earlier"})
    expect(other_page.get_by_role("alert")).to_contain_text("someone else has changed")
    click_links(other_page, "Cancel")
    click_links(other_page, "Apply…")

    click_links(page, "Apply…")
    submit_form(page, "Apply the metrics")
    expect(page.get_by_role("link", name="Choose the metrics…")).to_be_visible()
    submit_form(other_page, "Apply the metrics")
    expect(other_page.locator("main")).to_contain_text("already applied or discarded")
    f1_spec = "f1:average=micro,threshold=0.4"
    assert organizer.get("/challenges/findings").json()["scoring"] == {
        "metrics": {"findings": ["roc_auc", f1_spec]},
        "method": "mean",
        "terms": {"findings/roc_auc": 3, f"findings/{f1_spec}": 1},
        "tie_break": "shared",
    }
    click_links(page, "Overview")
    expect(page.locator("main")).to_contain_text("ROC AUC + F1) / 4")
