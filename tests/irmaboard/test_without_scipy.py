"""The Python names give the same values with only the client's dependencies."""

import json
import runpy
import subprocess
import sys

from tests.examples.challenge_directories import write_example
from tests.helpers.studies import write_studies_dataset

OMITTED_MODULES = ("scipy", "sklearn", "pandas", "django", "imagecodecs", "matplotlib", "cv2")
SCRIPT = """
import numpy as np
import irmaboard

values = []
for directory in DIRECTORIES:
    dataset = irmaboard.load_dataset(directory)
    name, random = list(dataset.schemes)[-1], np.random.default_rng(0)
    probabilities = random.dirichlet([0.3] * len(dataset.classes[name]), len(dataset.test))
    run = irmaboard.build_run(dataset, probabilities, dataset.classes[name], scheme=name)
    result = irmaboard.score(run, dataset.test)
    groups = np.arange(len(dataset.test)) // 2
    values += [run.to_bytes().hex(), result.values, result.compute_intervals()]
    values += [result.compute_intervals(groups), [i.tolist() for i in dataset.test.images[:1]]]
    values += [repr(result), irmaboard.rank_runs({"run": result})[0].rank]
"""


def test_runs_scores_intervals_and_images_are_identical(dataset_directory, tmp_path):
    directories = [dataset_directory, write_studies_dataset(tmp_path / "studies")]
    for name in ("isic-2019", "snakeclef"):
        write_example(name, tmp_path / name)
        directories.append(tmp_path / name)
    source = f"DIRECTORIES = {list(map(str, directories))!r}\n{SCRIPT}"
    (path := tmp_path / "script.py").write_text(source)
    prefix = f"import json, sys\nsys.modules.update(dict.fromkeys({OMITTED_MODULES!r}))\n"
    command = [sys.executable, "-c", f"{prefix}{source}print(json.dumps(values))"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert output.strip() == json.dumps(runpy.run_path(str(path))["values"])
