"""An upload that overlaps a change of the metrics is parsed under the new ones."""

from irmaboard.challenge.datasets.models import Truth
from irmaboard.challenge.runs import services
from irmaboard.challenge.tasks.models import Phase
from tests.helpers.findings import build_score_run
from tests.helpers.metric_boards import publish_findings


def test_upload_is_parsed_again_after_the_truth_changes(organizer, alice, tmp_path, monkeypatch):
    phase = publish_findings(tmp_path / "data", organizer, ["f1"], benchmark=True)
    new_truth = Truth.objects.create(
        test_set=phase.test_set,
        version=2,
        labels=phase.truth.labels,
        scoring={"metrics": {"findings": ["roc_auc"]}},
    )
    parse_upload, parsed_truth_ids = services.parse_upload, []

    def parse_and_switch_truth(parsed_phase, *arguments, **options):
        parsed_truth_ids.append(parsed_phase.truth_id)
        Phase.objects.filter(pk=phase.pk).update(truth=new_truth)
        return parse_upload(parsed_phase, *arguments, **options)

    monkeypatch.setattr(services, "parse_upload", parse_and_switch_truth)
    run = alice.submit_and_score("findings", build_score_run())
    assert parsed_truth_ids == [phase.truth_id, new_truth.pk]
    assert run["metrics"]["findings"]["roc_auc"] > 0.9
