"""Corrects the truth of the shapes example."""

from tests.helpers.site import build_upload_form, drain_queues


def flip_true_styles(organizer_client, truth_rows):
    """Apply a correction that gives each of `truth_rows` the other style, and rescore."""
    lines = [
        f"{row['image_id']},{'filled' if row['style'] == 'outline' else 'outline'}"
        for row in truth_rows
    ]
    form = build_upload_form("\n".join(["image_id,style", *lines]).encode())
    url = "/api/v1/challenges/shapes/correction?phase=validation"
    assert organizer_client.api.post(url, form).status_code == 202
    organizer_client.post_action("shapes", "apply-correction", "validation")
    drain_queues()
