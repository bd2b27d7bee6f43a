"""Published total scores of the 2009 task. They are quoted, not recomputed."""

import hashlib
from collections.abc import Mapping, Sequence

from irmaboard.evaluation.labels import Labels, pack_labels

PUBLISHED_TOTALS = {"TAUbiomed": 852.8, "Idiap": 899.16, "FEIT and IJS, PCT forest": 1352.56}
_TEST_SET_SHA256 = "1f270de593294ff29ae65200d02cdaac14d6b00894d6a622140dc9372a35265a"


def is_2009_test_set(ids: Sequence[str], truth: Mapping[str, Labels]) -> bool:
    """Return whether `ids` and `truth` are exactly the test set of the 2009 task.

    That requires all its images in order of id, with unchanged labels in all four schemes.
    """
    return (
        hashlib.sha256(" ".join(ids).encode() + pack_labels(truth)).hexdigest() == _TEST_SET_SHA256
    )
