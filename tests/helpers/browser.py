"""User actions in Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PASSWORD = "a long enough phrase"


@contextmanager
def launch_browser():
    """Yield a function that opens a page in a new browser context.

    On exit, assert that no page had a script error or a Content Security Policy violation.
    """
    chromium = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if not chromium:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=60_000)
    page_errors = []

    def open_page(**options):
        page = chromium_browser.new_context(**options).new_page()
        page.on("pageerror", page_errors.append)
        page.on(
            "console",
            lambda message: "Security Policy" in message.text and page_errors.append(message.text),
        )
        return page

    with sync_playwright() as playwright:
        chromium_browser = playwright.chromium.launch(executable_path=chromium)
        yield open_page
    assert page_errors == []


def click_links(scope, *links):
    """Click each of `links`, by its exact text, within the page or locator `scope`."""
    for link in links:
        scope.get_by_role("link", name=link, exact=True).first.click()


def submit_form(page, button, fields=None):
    """Fill in `fields`, a mapping of labels to values, and click `button`."""
    for label, value in (fields or {}).items():
        field = page.get_by_label(label, exact=True)
        is_choice = field.evaluate("field => field.tagName") == "SELECT"
        (field.select_option if is_choice else field.fill)(value)
    page.get_by_role("button", name=button, exact=True).first.click()


def set_password(page, button):
    fields = page.locator("[type=password]")
    expect(fields).to_have_count(2)
    for field in fields.all():
        field.fill(PASSWORD)
    page.get_by_role("button", name=button).click()


def download_text(page, link):
    """Click `link` and return the text of the downloaded file."""
    with page.expect_download() as download_info:
        click_links(page, link)
    return download_info.value.path().read_text()
