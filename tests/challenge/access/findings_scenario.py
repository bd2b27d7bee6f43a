"""The access scenario on a multi-label challenge with scores, weights and subgroups."""

from tests.challenge.access.routes import FINDINGS_ROUTES
from tests.challenge.access.scenario import AccessScenario
from tests.helpers.findings import IMAGE_IDS, ROW_COUNT, build_score_run, write_findings_dataset
from tests.helpers.reference_runs import add_reference_run
from tests.helpers.site import drain_queues_with_statistics, publish_directory

#: Keys of `write_findings_dataset`, by the name of a set of scoring rules.
RULES = {
    "sum": {},
    "mean_rank": {
        "scheme": {"metrics": ["roc_auc", "log_loss", "f1"]},
        "ranking": {
            "method": "mean_rank",
            "terms": {"findings/roc_auc": 1, "findings/log_loss": 1},
            "tie_break": "findings/f1",
        },
    },
    "ladder": {"scheme": {"metrics": ["brier_score", "hamming_accuracy"]}},
}


def publish_findings(directory, organizer, rules_name="sum"):
    """Publish the challenge as `blind`, and return its phase. Every fifth row has weight 0."""
    write_findings_dataset(
        directory,
        phase={"weight_column": "weight", "ladder": rules_name == "ladder"},
        columns={"weight": [row % 5 / 2 for row in range(ROW_COUNT)]},
        **RULES[rules_name],
    )
    return publish_directory(directory, "blind", owner=organizer)


class FindingsScenario(AccessScenario):
    routes = FINDINGS_ROUTES

    def populate_challenge(self):
        """Add teams, scored runs and a reference run."""
        self.create_teams()
        best, worse = (
            self.alice.submit_and_score("blind", build_score_run(quality, seed))["id"]
            for quality, seed in ((4, 1), (-1, 2))
        )
        self.bob.submit_and_score("blind", build_score_run(3, seed=3))
        reference = add_reference_run(self.organizer_client, "blind", build_score_run(), "Reader")
        drain_queues_with_statistics()
        self.url_values |= {"best": best, "worse": worse, "reference": reference}

    def build_run_file(self):
        return build_score_run(seed=4)

    def get_dataset_values(self, phase):
        return {"image": IMAGE_IDS[0], "scheme": "findings", "other_scheme": "findings"}
