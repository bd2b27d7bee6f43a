"""The pages and images with which participants browse the training set."""

import io

from PIL import Image

from tests.helpers.site import read_label_table


def test_gallery_lists_the_training_images_of_a_class(benchmark, alice, dataset_directory):
    alice.join_challenge("open")
    training_labels = read_label_table(dataset_directory / "synthetic_train_codes.csv")
    label = next(iter(training_labels.values()))["2008"]
    gallery_url = f"/challenges/open/classes/2008/images/?label={label}"
    assert gallery_url in alice.browser.get("/challenges/open/classes/2008/").text
    expected_ids = [image_id for image_id, row in training_labels.items() if row["2008"] == label]
    assert list(alice.browser.get(gallery_url).context["page"]) == expected_ids


def test_training_image_is_served_in_full_and_as_a_thumbnail(benchmark, alice, dataset_directory):
    alice.join_challenge("open")
    path = min((dataset_directory / "train").iterdir())
    assert alice.browser.get(f"/challenges/open/images/{path.name}").content == path.read_bytes()
    thumbnail = alice.browser.get(f"/challenges/open/images/{path.stem}.jpg").content
    assert max(Image.open(io.BytesIO(thumbnail)).size) == 256


def test_test_image_id_returns_404(benchmark, alice, truth):
    alice.join_challenge("open")
    assert alice.browser.get(f"/challenges/open/images/{min(truth)}.png").status_code == 404
