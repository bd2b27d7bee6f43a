from irmaboard.baselines.pipeline.tracker import ImageBatch


def test_image_batch_round_trips_through_its_stored_keys():
    stored_arguments = {"source": "train", "start": 256, "stop": 300}
    batch = ImageBatch("train", 256, 300)
    assert batch.to_json() == stored_arguments
    assert ImageBatch.from_json(stored_arguments) == batch


def test_progress_reports_the_completed_fraction_of_the_stage(tracker):
    tracker.start_stage("Calibrating", 4)
    assert tracker.get_progress() == {"stage": "Calibrating", "share": 0, "seconds_left": None}
    tracker.report_progress()
    assert tracker.get_progress()["share"] == 0.25
