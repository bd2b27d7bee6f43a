import pytest

from irmaboard.challenge.runs.models import Run
from tests.helpers.errors import get_problem_codes
from tests.helpers.site import build_run_csv, build_upload_form, corrupt_labels

SUBMIT_URL = "/challenges/open/submit/"


@pytest.fixture(autouse=True)
def join_benchmark(benchmark, alice):
    alice.join_challenge("open")


def test_partial_run_requires_confirmation(alice, truth):
    run = build_run_csv(truth, ["2007", "2008"])
    response = alice.browser.post(SUBMIT_URL, build_upload_form(run))
    assert "partial_run" in get_problem_codes(response.context["error"])
    assert "2005 or 2006" in response.text
    assert not Run.objects.exists()
    response = alice.browser.post(SUBMIT_URL, build_upload_form(run, partial="on"))
    assert response.url == f"/runs/{Run.objects.get().pk}/"


def test_scheme_choice_can_be_changed_after_an_error(alice, truth):
    content = "\n".join(f"{image_id} 1" for image_id in truth).encode()
    response = alice.browser.post(SUBMIT_URL, build_upload_form(content, scheme="run.csv=2008"))
    assert response.status_code == 422
    assert '<option value="run.csv=2008" selected>' in response.text
    assert '<option value="run.csv=2005">' in response.text
    assert 'type="hidden" name="scheme"' not in response.text


def test_run_and_file_names_are_escaped_on_every_page(alice, truth):
    markup = "<img src=x onerror=alert(1)>"
    files = {f'{markup}".csv': build_run_csv(corrupt_labels(truth, 1))}
    run_id = alice.submit_and_score("open", files, name=markup)["id"]
    for url in (f"/runs/{run_id}/", "/challenges/open/runs/", "/challenges/open/leaderboard/"):
        page = alice.browser.get(url).text
        assert markup not in page
        assert "&lt;img src=x" in page


def test_file_content_is_escaped_in_error_messages(alice):
    markup = "<img src=x onerror=alert(1)>"
    response = alice.browser.post(
        SUBMIT_URL, build_upload_form(f"{markup},1".encode(), scheme="2005")
    )
    assert response.status_code == 422
    assert markup not in response.text
