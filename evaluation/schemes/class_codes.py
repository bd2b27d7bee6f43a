"""Infers the IRMA codes of the numbered classes of 2005 and 2006 from labeled images."""

from collections import Counter
from collections.abc import Mapping, Sequence

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.code import CodeScheme
from irmaboard.evaluation.schemes.irma import NumberedScheme


def infer_class_codes(
    scheme: Scheme, schemes: Sequence[Scheme], labels: Mapping[str, Labels]
) -> dict[str, str]:
    """Return the code of each class of `scheme` that occurs in `labels`, keyed by class.

    A numbered class gets the most frequent code of its images in the last IRMA code scheme of
    `schemes`, truncated to `scheme.code_lengths`, such as `11-1-50-0` in 2005. The result is empty
    if there is no such scheme, or if `scheme` has neither codes nor numbered classes.
    """
    scheme_labels = labels[scheme.name]
    if isinstance(scheme, CodeScheme):
        return {code: code for code in scheme_labels.count_labels() if code != scheme.clutter}
    code_schemes = [other for other in schemes if isinstance(other, CodeScheme) and other.is_irma]
    if not (code_schemes and isinstance(scheme, NumberedScheme)):
        return {}
    code_scheme = code_schemes[-1]
    codes: dict[str, str] = {}
    pair_counts = Counter(
        zip(scheme_labels.tolist(), labels[code_scheme.name].tolist(), strict=True)
    )
    for (label, code), _ in pair_counts.most_common():
        if label != scheme.clutter and code != code_scheme.clutter:
            parts = zip(code.split("-"), scheme.code_lengths, strict=True)
            codes.setdefault(label, "-".join(part[:length] for part, length in parts))
    return codes
