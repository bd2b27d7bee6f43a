"""Questions and answers in the challenge `shapes`."""

import json

COUNTRY = {
    "key": "country",
    "label": "Country",
    "kind": "choice",
    "choices": ["Peru", "Korea, South"],
}
EXTERNAL = {"key": "external", "label": "External data", "scope": "run", "kind": "yes_no"}
PAPER = {"key": "paper", "label": "Paper", "scope": "run", "kind": "link", "public": True}


def add_questions(organizer_client):
    """Add COUNTRY and EXTERNAL as required questions, and PAPER as an optional one."""
    for question in (COUNTRY | {"required": True}, EXTERNAL | {"required": True}, PAPER):
        organizer_client.post_action("shapes", "add-question", **question)


def submit_answered_run(client, run_file, **answers):
    """Submit and score `run_file` with `answers`, and return the run's JSON."""
    return client.submit_and_score("shapes", run_file, answers=json.dumps(answers))
