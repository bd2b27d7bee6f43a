import subprocess
import sys

import pytest

from irmaboard.baselines.svm.options import SVM_PRESETS, SvmOptions
from irmaboard.evaluation.problems import InputError
from tests.helpers.errors import raises_problem


@pytest.mark.parametrize(
    ("settings", "cues"),
    [
        ({}, ("modsift", "lbp")),
        (
            {"cues": "2007", "integration": "mid", "multiclass": "one-vs-one"},
            ("modsift-2007", "pixels"),
        ),
        ({"cues": "modsift-2007", "multiclass": "one-vs-one"}, ("modsift-2007",)),
    ],
)
def test_settings_select_the_cues_of_the_paper(settings, cues):
    assert SvmOptions().with_settings(settings).get_cue_names() == cues


@pytest.mark.parametrize(
    ("settings", "code", "remedy"),
    [
        (
            {"cues": "lbp", "integration": "mid"},
            "integration_requires_two_cues",
            "cues to 2008 or 2007",
        ),
        (
            {"integration": "high", "multiclass": "one-vs-one"},
            "integration_requires_one_vs_all",
            "integration to low or mid",
        ),
        (
            {"confidence": True, "multiclass": "one-vs-one"},
            "confidence_requires_one_vs_all",
            "confidence to false",
        ),
    ],
)
def test_conflicting_settings_are_rejected_with_a_remedy(settings, code, remedy):
    with raises_problem(code, InputError, match=remedy):
        SvmOptions().with_settings(settings)


def test_zero_gamma_is_rejected():
    with raises_problem("invalid_option_value", InputError, match="gamma"):
        SvmOptions().with_settings({"gamma": 0})


@pytest.mark.parametrize("name", SVM_PRESETS)
def test_preset_name_matches_its_options(name):
    options, words = SVM_PRESETS[name][1], name.split("-")
    assert words[1] == (options.integration if options.cues == "2008" else options.cues)
    assert options.uses_virtual_examples() == ("virtual" in words)
    assert options.confidence == ("confidence" in words)
    assert not options.tune


def test_options_module_imports_no_heavy_library():
    code = "import sys, irmaboard.baselines.svm.options; print(*sys.modules)"
    module_names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"cv2", "numba", "scipy", "sklearn"} & set(module_names)
