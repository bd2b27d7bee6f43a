"""The form in which organizers choose metrics, as a browser without scripts submits it."""

from html.parser import HTMLParser

import pytest

from tests.helpers.datasets import DRAFT_SLUG, create_draft
from tests.helpers.errors import get_problem_codes


class Editor(HTMLParser):
    """Holds the values of the editor's last response, and submits them."""

    def __init__(self, client, slug):
        super().__init__()
        self.browser, self.url = client.browser, f"/challenges/{slug}/manage/scoring/"
        self.load_response(self.browser.get(self.url, {"edit": 1}))

    def load_response(self, response):
        self.response, self.values = response, {}
        self.feed(response.text)
        return response

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        is_unchecked = attributes.get("type") == "checkbox" and "checked" not in attributes
        if tag == "input" and not is_unchecked:
            self.values.setdefault(attributes["name"], []).append(
                attributes.get("value", "on" if "checked" in attributes else "")
            )
        elif tag == "select":
            self.select_name = attributes["name"]
        elif tag == "option" and (self.select_name not in self.values or "selected" in attributes):
            self.values[self.select_name] = [attributes["value"]]

    def submit(self, command=None, fields=None):
        """Press the button with the value `command`, by default the one that saves."""
        data = self.values | (fields or {}) | ({"command": command} if command else {})
        return self.load_response(self.browser.post(self.url, data))

    def list_offered_metrics(self, scheme_index):
        section = self.response.context["sections"][scheme_index]
        return {choice.name for choice, _ in section.choices}


@pytest.fixture
def editor(findings, organizer_client):
    return Editor(organizer_client, "findings")


def get_scoring(client, slug="findings"):
    return client.get(f"/challenges/{slug}").json()["scoring"]


def test_only_metrics_that_suit_the_scheme_are_offered(shapes, organizer_client):
    editor = Editor(organizer_client, "shapes")
    assert "tree_distance" in editor.list_offered_metrics(0) - editor.list_offered_metrics(1)
    assert "cost" not in editor.list_offered_metrics(0)


def test_commands_save_nothing(editor, organizer_client):
    scoring = get_scoring(organizer_client)
    for command in ("remove.0.0", "add.0.log_loss", "raise.0.1"):
        assert editor.submit(command).status_code == 200
    assert get_scoring(organizer_client) == scoring


def test_tie_break_and_weights_follow_a_moved_metric(editor, organizer_client):
    editor.submit("raise.0.2", {"tie_break": "0.2", "custom_terms": "on", "weight.0.2": "2.5"})
    editor.submit()
    assert get_scoring(organizer_client) == {
        "metrics": {"findings": ["roc_auc", "f1", "average_precision"]},
        "method": "sum",
        "terms": {"findings/roc_auc": 1, "findings/f1": 2.5},
        "tie_break": "findings/f1",
    }


def test_unchanged_metric_keeps_its_spelling(findings, organizer_client):
    metrics = {"findings": ["f1:average=macro, threshold=0.50"]}
    organizer_client.post_action("findings", "edit-scoring", metrics=metrics)
    Editor(organizer_client, "findings").submit(fields={"tie_break": "earlier"})
    assert get_scoring(organizer_client)["metrics"] == metrics


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"metric.0": []}, "no_metrics"),
        ({"metric.0": ["f1", "f1"]}, "duplicate_metric"),
        ({"custom_terms": "on", "weight.0.0": "0"}, "no_ranking_terms"),
        ({"custom_terms": "on", "weight.0.0": "much"}, "invalid_number"),
        ({"parameter.0.2.threshold": "high"}, "invalid_metric_parameter"),
    ],
)
def test_invalid_form_is_shown_again_with_its_problem(editor, fields, code):
    response = editor.submit(fields=fields)
    assert response.status_code == 422
    assert get_problem_codes(response.context["form_error"]) == [code]


def test_conflict_keeps_both_edits_for_a_second_submission(editor, organizer_client):
    editor.submit("remove.0.2")
    organizer_client.post_action(
        "findings", "edit-scoring", metrics={"findings": ["f1"]}, tie_break="earlier"
    )
    assert editor.submit().status_code == 409
    assert editor.submit().status_code == 302
    scoring = get_scoring(organizer_client)
    assert scoring["metrics"] == {"findings": ["roc_auc", "average_precision"]}
    assert scoring["tie_break"] == "earlier"


def test_page_is_stale_once_a_phase_is_added(editor, organizer_client):
    organizer_client.post_action("findings", "add-phase", name="extra", opens="2099-01-01")
    response = editor.submit(fields={"tie_break": "earlier"})
    assert get_problem_codes(response.context["form_error"]) == ["stale_page"]


def test_draft_names_its_schemes_before_the_import(organizer_client):
    create_draft(organizer_client)
    editor = Editor(organizer_client, DRAFT_SLUG)
    editor.submit("add-scheme", {"new_scheme": "grade"})
    editor.submit("add.0.cohen_kappa")
    editor.submit(fields={"parameter.0.0.weights": "quadratic"})
    metrics = get_scoring(organizer_client, DRAFT_SLUG)["metrics"]
    assert metrics == {"grade": ["cohen_kappa:weights=quadratic"]}
