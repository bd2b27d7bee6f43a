"""Encoding of a scheme's classes as one path per axis, and decoding of paths to labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

from irmaboard.baselines.core.interfaces import FeatureDataset
from irmaboard.baselines.pct.hierarchy import NodePath
from irmaboard.evaluation.decision import format_label
from irmaboard.evaluation.irma.constants import AXIS_NAMES
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.class_codes import infer_class_codes
from irmaboard.evaluation.schemes.code import CodeScheme

_DIRECTION_AXIS, _ANATOMY_AXIS = AXIS_NAMES.index("direction"), AXIS_NAMES.index("anatomy")
#: Threshold tuning decodes the same paths at every threshold.
_memoize = lru_cache(8192)


@dataclass(frozen=True)
class LabelCodec:
    """The paths of one scheme's classes, and the function that decodes predicted paths."""

    #: Indexed by axis and then by class: the path of the class, and the path that the trees are
    #: trained to predict for it.
    class_paths: list[list[NodePath]]
    target_paths: list[list[NodePath]]
    #: Returns the label for one path per axis. A path may stop at any depth.
    decode_paths: Callable[[tuple[NodePath, ...]], str]

    @classmethod
    def from_scheme(
        cls,
        scheme: Scheme,
        class_names: Sequence[str],
        dataset: FeatureDataset,
        *,
        modified_direction: bool,
    ) -> LabelCodec:
        """Encode `class_names` by their IRMA codes, or else as paths on a single axis.

        With `modified_direction`, the target path on the direction axis gets the first character of
        the anatomy axis as an extra level, as in the paper.
        """
        codes = infer_class_codes(scheme, dataset.schemes, dataset.labels)
        # A missing or duplicate code could not be decoded to its class.
        if len(set(codes.values())) < len(class_names):
            single_axis = [
                [(name,) if scheme.flat else tuple(name.split("/")) for name in class_names]
            ]
            return cls(single_axis, single_axis, partial(format_label, scheme))
        axis_codes = [codes[name].split("-") for name in class_names]
        paths = [[tuple(code) for code in axis] for axis in zip(*axis_codes, strict=True)]
        target_paths = list(paths)
        if modified_direction and scheme.is_irma:
            pairs = zip(paths[_DIRECTION_AXIS], paths[_ANATOMY_AXIS], strict=True)
            target_paths[_DIRECTION_AXIS] = [
                (*direction, anatomy[0]) for direction, anatomy in pairs
            ]
        if isinstance(scheme, CodeScheme):
            return cls(paths, target_paths, _memoize(partial(format_label, scheme)))
        return cls(
            paths, target_paths, _memoize(_build_class_decoder(class_names, paths, scheme.wildcard))
        )


def _build_class_decoder(
    class_names: Sequence[str], paths: list[list[NodePath]], wildcard: str
) -> Callable[[tuple[NodePath, ...]], str]:
    """Return a decoder for a flat scheme that is trained on the codes of its classes.

    It returns the one class whose code starts with the predicted path on every axis, or `wildcard`
    if no class or several classes match.
    """

    @cache
    def find_classes(axis: int, prefix: NodePath) -> frozenset[str]:
        pairs = zip(class_names, paths[axis], strict=True)
        return frozenset(name for name, path in pairs if path[: len(prefix)] == prefix)

    def decode_paths(predicted_paths: tuple[NodePath, ...]) -> str:
        matches = frozenset.intersection(
            *(find_classes(*pair) for pair in enumerate(predicted_paths))
        )
        return min(matches) if len(matches) == 1 else wildcard

    return decode_paths
