"""Simulates test sets, and measures the intervals and paired tests of AUC and macro F1."""

import argparse
from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.prediction_columns import ClassScores
from irmaboard.evaluation.schemes.tree import FlatScheme
from irmaboard.evaluation.statistics.differences import compute_paired_difference
from irmaboard.evaluation.statistics.groups import Groups
from irmaboard.evaluation.statistics.intervals import compute_interval
from irmaboard.evaluation.statistics.resampling import resample_columns
from irmaboard.evaluation.statistics.significance import ALPHA

CLASSES = ("a", "b", "c")
RULES = ScoringRules(
    [FlatScheme("class", CLASSES)], ScoringConfig(metrics={"class": ["roc_auc", "f1"]})
)
COLUMNS = {"AUC": "class", "Macro F1": "class/f1"}
_POPULATION_SIZE = 400_000


@dataclass(frozen=True)
class Scenario:
    #: The number of images of each patient.
    sizes: tuple[int, ...]
    #: The correlation of a run's noise between two images of one patient.
    correlation: float = 0.3
    #: The probability that an image has its patient's class instead of an independent one.
    class_persistence: float = 0.5
    #: The true class's advantage, in standard deviations of the noise.
    quality: float = 1.5
    prevalences: tuple[float, ...] = (0.6, 0.3, 0.1)

    def sample_test_set(
        self, sizes: tuple[int, ...], rng: np.random.Generator
    ) -> tuple[Labels, list[ClassScores], Groups | None]:
        """Return the truth, two equally good runs and the groups for patients of `sizes`."""
        patients = np.repeat(np.arange(len(sizes)), sizes)
        run_values, shared = (
            rng.choice(len(CLASSES), count, p=self.prevalences)
            for count in (len(patients), len(sizes))
        )
        index = np.where(
            rng.random(len(patients)) < self.class_persistence, shared[patients], run_values
        )
        runs = []
        for _ in range(2):
            noise = self.correlation**0.5 * rng.normal(size=(len(sizes), len(CLASSES)))[patients]
            noise += (1 - self.correlation) ** 0.5 * rng.normal(size=noise.shape)
            runs.append(ClassScores(CLASSES, noise + self.quality * np.eye(len(CLASSES))[index]))
        return Labels(CLASSES, index), runs, Groups.from_keys(patients.tolist())


@dataclass(frozen=True)
class Rates:
    #: Among the trials that give an interval or a p-value.
    coverage: float
    false_differences: float
    #: The fraction of trials that give no interval.
    withheld: float


SCENARIOS = {
    "500 single images": Scenario((1,) * 500),
    "100 single images": Scenario((1,) * 100),
    "500 single images, AUC 0.98": Scenario((1,) * 500, quality=3),
    "150 patients of 1 to 5 images": Scenario((1, 2, 3, 4, 5) * 30),
    "60 patients of 10 images": Scenario((10,) * 60),
    "18 patients of 10 images": Scenario((10,) * 18),
    "60 patients of 1 to 40 images": Scenario((1, 2, 3, 4, 10, 40) * 10),
    "18 patients of 1 to 40 images": Scenario((1, 2, 3, 4, 10, 40) * 3),
    "18 patients, correlation 0.7": Scenario((10,) * 18, correlation=0.7),
    "18 patients, AUC 0.98": Scenario((10,) * 18, quality=3),
    "One group of 150 images, and 450 single images": Scenario((150,) + (1,) * 450),
    "6 patients of 10 images": Scenario((10,) * 6),
}


def measure_rates(scenario: Scenario, trial_count: int) -> dict[str, Rates]:
    """Simulate `trial_count` pairs of equally good runs. Return the rates by metric title."""
    rng = np.random.default_rng(0)
    truth, runs, _ = scenario.sample_test_set((1,) * _POPULATION_SIZE, rng)
    weights = np.ones((1, _POPULATION_SIZE))
    expected = RULES.compute_columns({"class": truth}, {"class": runs[0]}, weights)
    covered: dict[str, list[bool]] = {title: [] for title in COLUMNS}
    rejected: dict[str, list[bool]] = {title: [] for title in COLUMNS}
    for _ in range(trial_count):
        truth, runs, groups = scenario.sample_test_set(scenario.sizes, rng)
        pair = [
            resample_columns(RULES, {"class": truth}, {"class": run}, None, groups, 0)
            for run in runs
        ]
        for title, name in COLUMNS.items():
            intervals = filter(None, (compute_interval(run[name]) for run in pair))
            covered[title] += [low <= expected[name][0] <= high for low, high in intervals]
            p_value = compute_paired_difference(pair[0][name], pair[1][name]).p_value
            rejected[title] += [] if p_value is None else [p_value < ALPHA]
    return {
        title: Rates(
            float(np.mean(covered[title])),
            float(np.mean(rejected[title])),
            1 - len(covered[title]) / (2 * trial_count),
        )
        for title in COLUMNS
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trial_count = parser.parse_args().trials
    print(f"{trial_count:,} trials. Each cell is the percentage for AUC, then for macro F1.\n")
    print("| Test set | Coverage | False differences | No interval |\n|---|---|---|---|")
    for name, scenario in SCENARIOS.items():
        auc, f1 = map(vars, measure_rates(scenario, trial_count).values())
        cells = [f"{100 * auc[key]:.1f}, {100 * f1[key]:.1f}" for key in auc]
        print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
