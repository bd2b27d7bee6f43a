"""The text and HTML representations of datasets, runs, results and reports."""

from html import unescape

import pytest

import irmaboard
from tests.helpers.errors import raises_problem
from tests.helpers.manifests import write_dataset

MARKUP = "<img src=x>"


@pytest.fixture
def objects(tmp_path):
    files = {"truth.csv": f"image_id,label,{MARKUP}\n1,{MARKUP},1\n2,plain,1\n"}
    scheme = {"classes": [MARKUP, "plain"], "metrics": ["accuracy"]}
    write_dataset(tmp_path, files, scheme=scheme, phase={"metadata_columns": [MARKUP]})
    dataset = irmaboard.load_dataset(tmp_path)
    run = irmaboard.build_run(dataset, [0.1, 0.2], [MARKUP, "plain"])
    (tmp_path / "run.csv").write_text(f"image_id,label,{MARKUP}\n1,plain,5\n2,plain,6\n")
    result = irmaboard.score(tmp_path / "run.csv", dataset.test)
    return {"dataset": dataset, "split": dataset.test, "run": run, "result": result}


@pytest.mark.parametrize("name", ["dataset", "split", "run", "result"])
def test_names_are_escaped_in_html_and_plain_in_text(objects, name):
    html = objects[name]._repr_html_()
    assert MARKUP not in html
    assert MARKUP in unescape(html)
    assert MARKUP in repr(objects[name])


def test_result_shows_the_value_and_its_direction(objects):
    assert "Accuracy  0.500  higher" in repr(objects["result"])


def test_report_is_displayed_in_a_frame_and_saved(objects, tmp_path):
    report = irmaboard.build_report(objects["result"], title=MARKUP, training=objects["split"])
    report.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8") == report.html
    assert MARKUP not in report.html
    assert report._repr_html_().count("<") == 2
    assert report.html in unescape(report._repr_html_())


def test_report_needs_a_group_for_each_image(objects):
    with raises_problem("row_count_mismatch"):
        irmaboard.build_report(objects["result"], groups=["one"])
