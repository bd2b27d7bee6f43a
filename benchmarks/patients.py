"""Simulates test sets of patients, and measures the statistics by image and by patient."""

import argparse
from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.array_types import FloatArray, IntArray
from irmaboard.evaluation.statistics import bootstrap
from irmaboard.evaluation.statistics.groups import Groups
from irmaboard.evaluation.statistics.ladder import Ladder
from irmaboard.evaluation.statistics.significance import ALPHA, compute_paired_p_values

#: The expected error rates of a simulated board's runs, relative to the scenario's.
_BOARD_RATE_FACTORS = np.linspace(0.5, 1.5, 10)


@dataclass(frozen=True)
class Scenario:
    #: The number of images of each patient.
    sizes: tuple[int, ...]
    #: The correlation between the errors of two images of one patient.
    correlation: float = 0.2
    error_rate: float = 0.2

    @property
    def patient_index(self) -> IntArray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def sample_errors(self, rates: FloatArray, rng: np.random.Generator) -> FloatArray:
        """Return beta-binomial errors of shape (runs, images), for runs with expected `rates`."""
        concentration, means = 1 / self.correlation - 1, rates[:, None]
        shape = len(rates), len(self.sizes)
        patient_rates = rng.beta(means * concentration, (1 - means) * concentration, shape)
        image_rates = patient_rates[:, self.patient_index]
        return (rng.random(image_rates.shape) < image_rates).astype(float)


@dataclass(frozen=True)
class Rates:
    """Fractions of the simulated trials."""

    coverage: float
    false_differences: float
    rank_coverage: float
    false_ladder_updates: float


SCENARIOS = {
    "60 patients of 10 images": Scenario((10,) * 60),
    "18 patients of 10 images": Scenario((10,) * 18),
    "60 patients of 1 to 40 images": Scenario((1, 2, 3, 4, 10, 40) * 10),
    "18 patients of 1 to 40 images": Scenario((1, 2, 3, 4, 10, 40) * 3),
    "60 patients, correlation 0.6": Scenario((10,) * 60, correlation=0.6),
    "18 patients, correlation 0.6": Scenario((10,) * 18, correlation=0.6),
    "60 patients, error rate 2%": Scenario((10,) * 60, error_rate=0.02),
    "18 patients, error rate 2%": Scenario((10,) * 18, error_rate=0.02),
    "18 patients, correlation 0.6, error rate 5%": Scenario((10,) * 18, 0.6, 0.05),
    "One group of 150 images, and 450 single images": Scenario((150,) + (1,) * 450),
    "6 patients of 10 images": Scenario((10,) * 6),
    "2 patients of 100 images": Scenario((100,) * 2),
}


def measure_rates(scenario: Scenario, trial_count: int, *, by_patient: bool) -> Rates:
    """Simulate `trial_count` pairs of equally good runs, and a tenth as many boards of ten runs."""
    rng = np.random.default_rng(0)
    groups = Groups.from_keys(scenario.patient_index.tolist()) if by_patient else None
    rates = np.full(trial_count, scenario.error_rate)
    first, second = scenario.sample_errors(rates, rng), scenario.sample_errors(rates, rng)
    expected_score = scenario.error_rate * first.shape[1]
    low, high = bootstrap.compute_score_intervals(first, 0, groups, [1] * trial_count).T
    p_values = compute_paired_p_values(first - second, np.zeros(first.shape[1]), groups)
    updates = [_is_ladder_updated(*pair, groups) for pair in zip(first, second, strict=True)]
    boards = [_measure_rank_coverage(scenario, groups, rng) for _ in range(trial_count // 10)]
    return Rates(
        coverage=float(np.mean((low <= expected_score) & (expected_score <= high))),
        false_differences=float(np.mean(p_values < ALPHA)),
        rank_coverage=float(np.mean(boards)),
        false_ladder_updates=float(np.mean(updates)),
    )


def _is_ladder_updated(first: FloatArray, second: FloatArray, groups: Groups | None) -> bool:
    ladder = Ladder()
    return ladder.update_score(first, groups) != ladder.update_score(second, groups)


def _measure_rank_coverage(
    scenario: Scenario, groups: Groups | None, rng: np.random.Generator
) -> float:
    errors = scenario.sample_errors(scenario.error_rate * _BOARD_RATE_FACTORS, rng)
    ranks = bootstrap.bootstrap_ranks(errors, 0, groups)
    low, high = bootstrap.compute_rank_ranges(errors, ranks, groups).T
    true_ranks = np.arange(1, len(errors) + 1)
    return float(np.mean((low <= true_ranks) & (true_ranks <= high)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=4000)
    trial_count = parser.parse_args().trials
    print(f"{trial_count:,} trials. Each cell is the percentage by image, then by patient.\n")
    print("| Test set | Coverage | False differences | Rank coverage | False Ladder updates |")
    print("|---|---|---|---|---|")
    for name, scenario in SCENARIOS.items():
        by_image, by_patient = (
            vars(measure_rates(scenario, trial_count, by_patient=flag)) for flag in (False, True)
        )
        cells = [f"{100 * by_image[key]:.1f}, **{100 * by_patient[key]:.1f}**" for key in by_image]
        print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
