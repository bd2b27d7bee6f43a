from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.schemes.class_codes import infer_class_codes
from irmaboard.evaluation.schemes.irma import build_irma_schemes

SCHEMES = SCHEME_2005, SCHEME_2008 = build_irma_schemes()[::3]
CODES = ["1121-127-700-500", "1123-211-500-000", "1121-4a0-914-700"]
LABELS = {
    "2005": Labels.from_strings(["1", "1", "1", "2", "C"]),
    "2008": Labels.from_strings([CODES[1], CODES[0], CODES[0], "C", CODES[2]]),
}


def test_numbered_class_gets_most_frequent_code_of_its_images():
    assert infer_class_codes(SCHEME_2005, SCHEMES, LABELS) == {"1": "11-1-70-5"}


def test_class_of_code_scheme_maps_to_itself():
    assert infer_class_codes(SCHEME_2008, SCHEMES, LABELS) == {code: code for code in CODES}


def test_numbered_classes_have_no_codes_without_code_scheme():
    assert infer_class_codes(SCHEME_2005, [SCHEME_2005], LABELS) == {}
