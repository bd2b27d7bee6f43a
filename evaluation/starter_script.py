"""Generates the Python script that a challenge's downloads include as a first model.

An organizer's text enters the script only as the `repr` of a string, and never in a comment.
"""

from collections.abc import Sequence
from typing import NamedTuple

from irmaboard.evaluation.best_predictions import select_prediction_kind
from irmaboard.evaluation.metrics.rules import DEFAULT_METRIC, ScoringRules
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.code import CodeScheme

STARTER_FILE_NAME = "starter.py"
#: The finest IRMA scheme, which determines the others.
_IRMA_SOURCE_NAME = "2008"

_HEADER = '''\
"""Builds a first run for this challenge and submits it, which uses one run of any quota.

    irmaboard login SITE
    python starter.py
"""

from pathlib import Path

{imports}import irmaboard

CHALLENGE = {slug!r}
PHASE = {phase!r}
DIRECTORY = Path(__file__).parent
'''

_THUMBNAILS = '''
def extract_features(split):
    """Return each image as a gray thumbnail of 16 x 16 pixels."""
    thumbnails = [Image.fromarray(image).convert("L").resize((16, 16)) for image in split.images]
    return np.array([np.ravel(thumbnail) for thumbnail in thumbnails], np.float32)
'''

_FEATURES = '''
def extract_features(split):
    """Return the features that the organizers provide."""
    return split.features
'''

_NO_FEATURES = '''
def extract_features(split):
    """The downloads have no images or features, so the model learns the class frequencies."""
    return np.zeros((len(split), 1))  # Replace this with a row of features for each of split.ids.
'''

_TRAINER = '''
def train_model(x, get_targets, class_count, activate):
    """Return the weights of a logistic regression, fitted by stochastic gradient descent."""
    weights, random = np.zeros((x.shape[1], class_count)), np.random.default_rng(0)
    for _ in range(1000):
        rows = random.integers(len(x), size=128)
        weights -= 2 * x[rows].T @ (activate(x[rows] @ weights) - get_targets(rows)) / len(rows)
    return weights
'''

_SINGLE_LABEL = '''
def softmax(logits):
    values = np.exp(logits - logits.max(axis=1, keepdims=True))
    return values / values.sum(axis=1, keepdims=True)


def predict_single_label(scheme):
    """Return the probability of each class for each test image, and the classes."""
    classes, y = np.unique(dataset.train.labels[scheme], return_inverse=True)
    indexes = np.arange(len(classes))
    weights = train_model(x_train, lambda rows: y[rows, None] == indexes, len(classes), softmax)
    return softmax(x_test @ weights), classes
'''

_MULTILABEL = '''
def sigmoid(logits):
    return (1 + np.tanh(logits / 2)) / 2


def predict_multilabel(scheme):
    """Return the independent probability of each class for each test image, and the classes."""
    y = dataset.train.indicators[scheme]
    weights = train_model(x_train, lambda rows: y[rows], y.shape[1], sigmoid)
    return sigmoid(x_test @ weights), dataset.classes[scheme]
'''

_UNIFORM = '''
def predict_uniform(scheme):
    """There is no training set. Replace this with your model's output for dataset.test.ids."""
    classes = dataset.classes[scheme]
    return np.full((len(dataset.test), len(classes)), 1 / len(classes)), classes
'''

_LOADING = """
dataset = irmaboard.load_dataset(DIRECTORY, phase=PHASE)
print(dataset)
"""

_SCALING = """
# Standardize the features, scale a row to a length of about 1, and append a constant.
x_train, x_test = extract_features(dataset.train), extract_features(dataset.test)
mean, scale = x_train.mean(axis=0), (x_train.std(axis=0) + 1e-6) * x_train.shape[1] ** 0.5
x_train, x_test = (np.c_[(x - mean) / scale, np.ones(len(x))] for x in (x_train, x_test))
"""

_SAMPLE_RUN = """
# There is no training set. Write your model's codes in the format of this file.
run = DIRECTORY / "sample-run.csv"
"""

_SUBMISSION = """
with irmaboard.Client() as client:
    print(client.submit_run(CHALLENGE, run, name="starter", phase=PHASE{arguments}))
"""


class RunQuestion(NamedTuple):
    """A question that is asked with each run. `answer_format` describes its valid answers."""

    key: str
    label: str
    answer_format: str
    is_required: bool


def build_starter_script(
    slug: str,
    phase_slug: str,
    rules: ScoringRules,
    training_schemes: tuple[Scheme, ...],
    *,
    has_images: bool,
    has_features: bool,
    questions: Sequence[RunQuestion] = (),
) -> bytes:
    """Return a script that needs only the client to train a model and submit a run for `rules`.

    `training_schemes` is empty without a training set. `has_images` and `has_features` say what
    the downloads have for both the training set and the test set.
    """
    imports = "import numpy as np\n"
    if training_schemes:
        extractor = _FEATURES if has_features else _THUMBNAILS if has_images else _NO_FEATURES
        imports += "from PIL import Image\n" * (extractor is _THUMBNAILS)
        models = {
            scheme.name: "predict_multilabel" if scheme.is_multilabel else "predict_single_label"
            for scheme in _select_model_schemes(rules, training_schemes)
        }
        functions = [extractor, _TRAINER]
        functions += [_SINGLE_LABEL] * ("predict_single_label" in models.values())
        functions += [_MULTILABEL] * ("predict_multilabel" in models.values())
        body = "\n".join(["", *functions, _LOADING + _SCALING]) + _format_run(rules, models)
    elif any(isinstance(scheme, CodeScheme) for scheme in rules.schemes):
        imports, body = "", _SAMPLE_RUN
    else:
        models = dict.fromkeys(rules.metrics, "predict_uniform")
        body = "\n".join(["", _UNIFORM, _LOADING]) + _format_run(rules, models)
    header = _HEADER.format(imports=imports and f"{imports}\n", slug=slug, phase=phase_slug)
    submission = _SUBMISSION.format(arguments=", answers=ANSWERS" if questions else "")
    return (header + _format_answers(questions) + body + submission).encode()


def _format_answers(questions: Sequence[RunQuestion]) -> str:
    """Return the definition of `ANSWERS`, with an empty answer to each of `questions`."""
    if not questions:
        return ""
    lines = [
        "",
        "# FILL IN: your answers to the organizers' questions about this run.",
        "ANSWERS = {}",
    ]
    for question in questions:
        requirement = "Required" if question.is_required else "Optional"
        description = f"{requirement}: {question.label} ({question.answer_format})"
        lines += ["", repr(description), f'ANSWERS[{question.key!r}] = ""']
    return "\n".join(lines) + "\n"


def _select_model_schemes(rules: ScoringRules, training: tuple[Scheme, ...]) -> list[Scheme]:
    sources = [item for item in training if item.is_irma and item.name == _IRMA_SOURCE_NAME]
    if not (sources and any(scheme.is_irma for scheme in rules.schemes)):
        return list(rules.schemes)
    return [*sources, *(scheme for scheme in rules.schemes if not scheme.is_irma)]


def _format_run(rules: ScoringRules, models: dict[str, str]) -> str:
    """Return the statements that call the function of each scheme in `models`, and build a run."""
    lines = ["", "probabilities, classes = {}, {}"]
    lines += [
        f"probabilities[{name!r}], classes[{name!r}] = {function}({name!r})"
        for name, function in models.items()
    ]
    forms = " and ".join(dict.fromkeys(_describe_form(rules, scheme) for scheme in rules.schemes))
    lines += ["", f"# For this challenge's metrics, build_run gives {forms}."]
    if rules.metrics.keys() - models.keys():
        lines.append("# It derives the other IRMA schemes from the 2008 codes.")
    lines += [
        "run = irmaboard.build_run(dataset, probabilities, classes)",
        'run.to_csv(DIRECTORY / "starter-run.csv")',
    ]
    return "\n".join(lines) + "\n"


def _describe_form(rules: ScoringRules, scheme: Scheme) -> str:
    metrics = rules.metrics[scheme.name]
    kind = select_prediction_kind(metrics)
    if kind > PredictionKind.LABELS:
        return "a score per class" if kind is PredictionKind.SCORES else "ranked lists of classes"
    if scheme.is_multilabel:
        return "the classes with a probability above 0.5"
    if metrics[0].name in (DEFAULT_METRIC, "cost"):
        return f"the labels with the least expected {metrics[0].name}"
    return "the most probable class"
