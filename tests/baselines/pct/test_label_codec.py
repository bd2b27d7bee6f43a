import pytest

from irmaboard.baselines.core.interfaces import FeatureDataset
from irmaboard.baselines.pct.label_codec import LabelCodec
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.schemes.irma import build_irma_schemes

CODES = ["1121-127-700-500", "1121-120-200-700", "1121-220-230-700"]


def build_irma_codec(scheme_name, codes=CODES, *, modified_direction=True):
    """Return the codec of `scheme_name` for three images: 2005 classes 1 to 3, with `codes`."""
    schemes = {scheme.name: scheme for scheme in build_irma_schemes()}
    labels = {"2005": Labels.from_strings(["1", "2", "3"]), "2008": Labels.from_strings(codes)}
    dataset = FeatureDataset([schemes[name] for name in labels], labels, {}, {}, 0)
    return LabelCodec.from_scheme(
        schemes[scheme_name],
        labels[scheme_name].vocabulary,
        dataset,
        modified_direction=modified_direction,
    )


def parse_paths(code):
    return tuple(map(tuple, code.split("-")))


def test_modified_direction_appends_body_region_to_target_paths():
    assert ["".join(path) for path in build_irma_codec("2008").target_paths[1]] == [
        "1277",
        "1202",
        "2202",
    ]


def test_unmodified_direction_uses_class_paths_as_targets():
    codec = build_irma_codec("2008", modified_direction=False)
    assert codec.target_paths == codec.class_paths


def test_short_paths_decode_with_wildcards():
    assert build_irma_codec("2008").decode_paths(parse_paths("1121-1--70")) == "1121-1**-***-70*"


@pytest.mark.parametrize(
    ("code", "expected"),
    [("11-1-70-5", "1"), ("11--23-", "3"), ("11--2-7", "*"), ("11-2-70-5", "*")],
)
def test_flat_class_is_decoded_only_if_it_is_the_unique_match(code, expected):
    assert build_irma_codec("2005").decode_paths(parse_paths(code)) == expected


def test_flat_classes_with_duplicate_codes_use_a_single_axis():
    codec = build_irma_codec("2005", [CODES[0], CODES[0], CODES[1]])
    assert codec.target_paths == [[("1",), ("2",), ("3",)]]
