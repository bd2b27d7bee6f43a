"""Collects, for each plotted class, the curves of runs and those or the points of references."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from irmaboard.evaluation.prediction_columns import ClassScores
from irmaboard.evaluation.reports.class_curves import (
    compute_curves,
    compute_operating_points,
    has_binary_decisions,
    select_plotted_classes,
)
from irmaboard.evaluation.reports.report_input import ReportInput
from irmaboard.evaluation.reports.scheme_sample import SchemeSample


@dataclass(frozen=True)
class CurvePlot:
    """The series of one class. Each has a `name`, and the keys that `class_curves` gives it."""

    #: None if all classes are pooled.
    class_name: str | None
    curves: list[dict[str, Any]] = field(default_factory=list)
    reference_curves: list[dict[str, Any]] = field(default_factory=list)
    reference_points: list[dict[str, Any]] = field(default_factory=list)


def build_curve_plots(
    report_input: ReportInput, samples: Mapping[str, SchemeSample]
) -> list[CurvePlot]:
    """Return the plots of `samples`, which are of one scheme and keyed by their runs' names.

    Samples without scores are left out, and the result is empty if none has any. A reference run
    is a point if it has 0/1 decisions, and otherwise a curve.
    """
    samples = {
        name: sample
        for name, sample in samples.items()
        if isinstance(sample.predictions, ClassScores)
    }
    if not samples:
        return []
    first_sample = next(iter(samples.values()))
    scheme, selections = first_sample.scheme, select_plotted_classes(first_sample)
    plots = [CurvePlot(classes[0] if len(classes) == 1 else None) for classes in selections]
    for name, sample in samples.items():
        for plot, curves in zip(plots, compute_curves(sample, selections), strict=True):
            plot.curves.append({"name": name} | curves)
    for name, predictions in report_input.references.items():
        if scheme.name not in predictions:
            continue
        sample = report_input.select_sample(scheme, predictions[scheme.name])
        if has_binary_decisions(sample):
            points = compute_operating_points(sample, selections)
            for plot, point in zip(plots, points, strict=True):
                plot.reference_points.append({"name": name} | point)
        elif isinstance(sample.predictions, ClassScores):
            for plot, curves in zip(plots, compute_curves(sample, selections), strict=True):
                plot.reference_curves.append({"name": name} | curves)
    return plots
