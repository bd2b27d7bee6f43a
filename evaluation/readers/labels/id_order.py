"""The order in which a dataset stores its images."""

from collections.abc import Sequence

import numpy as np

from irmaboard.evaluation.array_types import IntArray
from irmaboard.evaluation.id_paths import normalize_image_id


def compute_id_order(ids: Sequence[str]) -> IntArray:
    """Return the indexes that sort `ids`, with shorter ones first so that numbers ascend."""
    keys = list(map(normalize_image_id, ids))
    return np.array(sorted(range(len(ids)), key=lambda i: (len(keys[i]), keys[i], ids[i])), int)
