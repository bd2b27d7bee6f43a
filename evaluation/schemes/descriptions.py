"""Describes labels by the names in a code table, and splits them into path steps."""

from collections.abc import Mapping, Sequence

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.class_codes import infer_class_codes
from irmaboard.evaluation.schemes.code import CodeScheme
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme


class LabelDescriber:
    """Describes the labels of `scheme`, which is one of the task's `schemes`.

    `labels` has label columns by scheme name, from which the codes of numbered classes are
    inferred.
    """

    def __init__(
        self, scheme: Scheme, schemes: Sequence[Scheme], labels: Mapping[str, Labels]
    ) -> None:
        self.scheme = scheme
        labeled_schemes = [other for other in schemes if other.name in labels]
        code_schemes = [
            other for other in (*labeled_schemes, scheme) if isinstance(other, CodeScheme)
        ]
        self._table = code_schemes[-1].table if code_schemes else None
        self._codes = (
            infer_class_codes(scheme, labeled_schemes, labels) if scheme.name in labels else {}
        )

    def describe_label(self, label: str) -> dict[str, str]:
        """Return the description of `label` by axis name. Empty if `label` has no code."""
        code = label if isinstance(self.scheme, CodeScheme) else self._codes.get(label)
        if not (self._table and code) or label == self.scheme.clutter:
            return {}
        return self._table.describe_code(code)

    def format_description(self, label: str) -> str:
        """Return the description of `label` as one string, with the axes joined by semicolons."""
        if self.scheme.is_multilabel and not label:
            return "no class"
        return (
            "don't know"
            if label == self.scheme.wildcard
            else "; ".join(self.describe_label(label).values())
        )


def split_label(scheme: Scheme, label: str) -> list[list[str]]:
    """Return the steps of `label` on each axis. Clutter and the label `*` have no steps.

    Raises `InputError` if `label` is a set of classes.
    """
    if isinstance(scheme, MultiLabelScheme):
        scheme.require_single_classes([label])
    if label in (scheme.clutter, "*"):
        return [[] for _ in scheme.axes]
    if isinstance(scheme, CodeScheme):
        return list(map(list, label.split("-")))
    return [[label] if scheme.flat else label.split("/")]
