"""A test set of four images in the schemes 2005 and 2008, and a run for it."""

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.reports.report_input import ReportInput
from irmaboard.evaluation.schemes.irma import build_irma_schemes

CHEST, SKULL = "1121-127-700-500", "1121-220-230-700"
REPORT_INPUT = ReportInput(
    schemes=build_irma_schemes()[::3],
    ids=list("abcd"),
    truth={
        "2005": Labels.from_strings(["1", "1", "2", "C"]),
        "2008": Labels.from_strings([CHEST, CHEST, SKULL, SKULL]),
    },
    training={
        "2005": Labels.from_strings(["1"] * 12 + ["2"]),
        "2008": Labels.from_strings([CHEST] * 12 + [SKULL]),
    },
)
RUN = {
    "2005": Labels.from_strings(["1", "*", "1", "7"]),
    "2008": Labels.from_strings([CHEST, "1121-12*-700-500", CHEST, "1121-220-200-700"]),
}
