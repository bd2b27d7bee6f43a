"""Synthetic data for the medical challenges, scored with scikit-learn or a plain loop."""

import numpy as np
from sklearn import metrics

from tests.examples.synthetic_data import (
    ROW_COUNT,
    Example,
    build_one_hot,
    format_class_list,
    format_columns,
    format_lines,
    join_label_sets,
    name_columns,
)


def build_imageclef_annotation(data):
    ids, truth, run, expected = data.format_ids(), {}, {}, {}
    # A wrong first position on one of four axes costs 0.25.
    codes = (["1121-127-700-500", "1121-127-500-500"], 0.25)
    schemes = {"2005": (["1", "2"], 1), "2006": (["3", "4"], 1), "2007": codes, "2008": codes}
    for name, (classes, cost) in schemes.items():
        labels = data.draw_labels(2)
        predicted = data.corrupt_labels(labels, 2)
        truth[name] = np.array(classes)[labels]
        run[f"run-{name}.txt"] = format_lines(ids, np.array(classes)[predicted])
        expected[name] = {"error": cost * np.sum(labels != predicted)}
    return Example(format_columns({"image_id": ids, **truth}), run, expected)


def build_imageclef_modality(data):
    ids, classes = data.format_ids("1471-2342-{}-1"), np.array(data.classes["modality"])
    labels = data.draw_labels(len(classes))
    predicted = data.corrupt_labels(labels, len(classes))
    return Example(
        format_columns({"image_id": ids, "modality": classes[labels]}),
        format_lines(ids, classes[predicted], data.rng.random(ROW_COUNT).round(2)),
        {"modality": {"accuracy": metrics.accuracy_score(labels, predicted)}},
    )


def build_imageclef_concepts(data):
    ids = data.format_ids("ImageCLEFmedical_Caption_test_{}")
    concepts = [f"C{40405 + number:07}" for number in range(30)]
    truth = data.draw_label_sets(len(concepts))
    predicted = data.corrupt_label_sets(truth)
    truth[0] = predicted[0] = 0
    f1 = metrics.f1_score(truth, predicted, average="samples", zero_division=1)
    return Example(
        format_columns({"ID": ids, "CUIs": join_label_sets(truth, concepts, ";")}),
        format_columns({"ID": ids, "CUIs": join_label_sets(predicted, concepts, ";")}),
        {"CUIs": {"f1:average=samples,empty=1": f1}},
        files={"classes.csv": format_class_list(concepts)},
    )


def build_isic_2019(data):
    ids, classes = data.format_ids("ISIC_{:07}"), data.classes["diagnosis"]
    labels = data.draw_labels(len(classes))
    truth, weights = build_one_hot(labels), (data.rng.random(ROW_COUNT) < 0.9).astype(float)
    scores = data.draw_scores(truth).round(1)
    is_maximum = scores == scores.max(axis=1, keepdims=True)
    is_correct = (is_maximum == truth).all(axis=1)
    recalls = [np.average(is_correct, weights=weights * column) for column in truth.T]
    expected = {
        "balanced_accuracy:ties=wrong": np.mean(recalls),
        "roc_auc": metrics.roc_auc_score(truth, scores, sample_weight=weights),
    }
    weight_columns = {"score_weight": weights, "validation_weight": 1 - weights}
    return Example(
        format_columns({"image": ids, **name_columns(classes, 1.0 * truth), **weight_columns}),
        format_columns({"image": ids, **name_columns(classes, scores)}),
        {"diagnosis": expected},
    )


def build_siim_isic_2020(data):
    return _build_lesion_example(data, "image_name", "roc_auc", metrics.roc_auc_score)


def build_isic_2024(data):
    def compute_partial_auc(labels, scores):
        # Swapping the classes turns TPR >= 0.8 into FPR <= 0.2. The rest undoes McClish's scaling.
        scaled = metrics.roc_auc_score(1 - labels, -scores, max_fpr=0.2)
        return 0.02 + (2 * scaled - 1) * (0.2 - 0.02)

    return _build_lesion_example(data, "isic_id", "partial_auc:min_tpr=0.8", compute_partial_auc)


def build_aptos(data):
    return _build_grading_example(data, "id_code", "diagnosis", {})


def build_panda(data):
    providers = data.rng.choice(["karolinska", "radboud"], ROW_COUNT)
    return _build_grading_example(data, "image_id", "isup_grade", {"data_provider": providers})


def build_chexpert(data):
    ids = data.format_ids("CheXpert-v1.0/test/patient{}/study1")
    return _build_findings_example(data, {"Study": ids}, {"Fracture": data.draw_labels(2)})


def build_cxr_lt(data):
    ids, patients = data.format_ids("02aa804e-{:08x}"), data.format_ids(repeat=2)
    return _build_findings_example(data, {"dicom_id": ids}, {"subject_id": patients})


def build_rsna_mammography(data):
    patients = data.format_ids(repeat=4)
    cases = np.char.add(patients, ["_L", "_L", "_R", "_R"] * (ROW_COUNT // 4))
    labels = data.draw_labels(2, ROW_COUNT // 2)
    scores = data.draw_scores(labels)
    precision, recall = scores @ labels / scores.sum(), scores @ labels / labels.sum()
    truth = {"patient_id": patients, "image_id": data.format_ids("9{:05}"), "prediction_id": cases}
    return Example(
        format_columns(truth | {"cancer": labels.repeat(2)}),
        format_columns({"prediction_id": cases[::2], "cancer": scores}),
        {"cancer": {"probabilistic_f1": 2 * precision * recall / (precision + recall)}},
    )


def build_mura(data):
    studies = data.format_ids("MURA-v1.1/test/XR_WRIST/patient{}/study1/", repeat=2)
    ids = np.char.add(studies, ["image1.png", "image2.png"] * (ROW_COUNT // 2))
    labels = data.draw_labels(2, ROW_COUNT // 2)
    predicted = data.corrupt_labels(labels, 2)
    return Example(
        format_columns({"image": ids, "study": studies, "abnormal": labels.repeat(2)}),
        format_columns({"study": studies[::2], "abnormal": predicted}, header=False),
        {"abnormal": {"cohen_kappa": metrics.cohen_kappa_score(labels, predicted)}},
    )


def build_unifesp(data):
    ids, classes = data.format_ids("1.2.826.0.1.3680043.8.498.{}"), data.classes["Target"]
    truth = data.draw_label_sets(len(classes))
    predicted = data.corrupt_label_sets(truth)
    true_cells = [f"{cell} " for cell in join_label_sets(truth, classes, " ")]
    return Example(
        format_columns({"SOPInstanceUID": ids, "Target": true_cells}),
        format_columns({"SOPInstanceUID": ids, "Target": join_label_sets(predicted, classes, " ")}),
        {"Target": {"f1:average=samples": metrics.f1_score(truth, predicted, average="samples")}},
    )


def build_medmnist(data):
    ids, labels = data.format_ids(), data.draw_labels(7)
    scores = data.draw_scores(build_one_hot(labels))
    expected = {
        "roc_auc": metrics.roc_auc_score(build_one_hot(labels), scores),
        "accuracy": metrics.accuracy_score(labels, scores.argmax(axis=1)),
    }
    return Example(
        format_columns({"image_id": ids, "lesion": labels}),
        format_columns({"": ids, **name_columns(range(7), scores)}, header=False),
        {"lesion": expected},
    )


def build_airogs(data):
    ids, labels = data.format_ids("TEST{:06}"), np.array(["NRG", "RG", "U"])[data.draw_labels(3)]
    is_ungradable = (labels == "U").astype(int)
    likelihoods, scores = data.draw_scores(labels == "RG"), 10 * data.draw_scores(is_ungradable)
    decisions = data.corrupt_labels(is_ungradable, 2)
    gradable = (labels == "RG")[labels != "U"], likelihoods[labels != "U"]
    fpr, tpr, _ = metrics.roc_curve(*gradable, drop_intermediate=False)
    expected = {
        "glaucoma": {
            "roc_auc:max_fpr=0.1": metrics.roc_auc_score(*gradable, max_fpr=0.1),
            "sensitivity_at_specificity:specificity=0.95": tpr[fpr <= 0.05 + 1e-12].max(),
        },
        "ungradability": {"roc_auc": metrics.roc_auc_score(is_ungradable, scores)},
        "ungradable": {"cohen_kappa": metrics.cohen_kappa_score(is_ungradable, decisions)},
    }
    header = ["challenge_id", *expected]
    return Example(
        format_columns(dict(zip(header, [ids, labels, is_ungradable, is_ungradable], strict=True))),
        format_columns(dict(zip(header, [ids, likelihoods, scores, decisions], strict=True))),
        expected,
        total=1,
    )


def build_odir(data):
    ids, classes = data.format_ids(), data.classes["diseases"]
    truth = data.draw_label_sets(len(classes))
    scores = data.draw_scores(truth)
    decisions = truth.ravel(), scores.ravel() > 0.5
    expected = {
        "cohen_kappa:average=micro": metrics.cohen_kappa_score(*decisions),
        "hamming_accuracy": metrics.f1_score(*decisions, average="micro"),
        "roc_auc:average=micro": metrics.roc_auc_score(truth.ravel(), scores.ravel()),
    }
    return Example(
        format_columns({"ID": ids, **name_columns(classes, truth)}),
        format_columns({"ID": ids, **name_columns(classes, scores)}),
        {"diseases": expected},
        total=np.mean(list(expected.values())),
    )


def build_rfmid(data):
    ids, names = data.format_ids(), ["Disease_Risk", *data.classes["diseases"]]
    diseases = data.draw_label_sets(len(names) - 1)
    diseases[::10] = 0
    truth = np.c_[diseases.max(axis=1), diseases]
    scores = data.draw_scores(truth)
    risk_auc = metrics.roc_auc_score(truth[:, 0], scores[:, 0])
    expected = {
        "average_precision": metrics.average_precision_score(diseases, scores[:, 1:]),
        "roc_auc": metrics.roc_auc_score(diseases, scores[:, 1:]),
    }
    return Example(
        format_columns({"ID": ids, **name_columns(names, truth)}),
        format_columns({"ID": ids, **name_columns(names, scores)}),
        {"Disease_Risk": {"roc_auc": risk_auc}, "diseases": expected},
        total=(risk_auc + np.mean(list(expected.values()))) / 2,
    )


def _build_lesion_example(data, id_name, metric, compute_metric):
    ids, labels = data.format_ids("ISIC_{:07}"), data.draw_labels(2)
    scores, patients = data.draw_scores(labels), data.format_ids("IP_{:07}", repeat=4)
    return Example(
        format_columns({id_name: ids, "patient_id": patients, "target": labels}),
        format_columns({id_name: ids, "target": scores}),
        {"target": {metric: compute_metric(labels, scores)}},
    )


def _build_grading_example(data, id_name, scheme, other_columns):
    ids, grade_count = data.format_ids("0c{:010x}"), len(data.classes[scheme])
    labels = data.draw_labels(grade_count)
    predicted = data.corrupt_labels(labels, grade_count)
    kappa = metrics.cohen_kappa_score(labels, predicted, weights="quadratic")
    return Example(
        format_columns({id_name: ids, **other_columns, scheme: labels}),
        format_columns({id_name: ids, scheme: predicted}),
        {scheme: {"cohen_kappa:weights=quadratic": kappa}},
    )


def _build_findings_example(data, id_column, other_columns):
    classes = data.classes["findings"]
    truth = data.draw_label_sets(len(classes))
    scores = data.draw_scores(truth)
    expected = {
        "roc_auc": metrics.roc_auc_score(truth, scores),
        "average_precision": metrics.average_precision_score(truth, scores),
    }
    return Example(
        format_columns(id_column | other_columns | name_columns(classes, truth)),
        format_columns(id_column | name_columns(classes[::-1], scores[:, ::-1])),
        {"findings": expected},
    )


BUILDERS = {
    "imageclef-annotation": build_imageclef_annotation,
    "imageclef-modality": build_imageclef_modality,
    "imageclef-concepts": build_imageclef_concepts,
    "isic-2019": build_isic_2019,
    "siim-isic-2020": build_siim_isic_2020,
    "isic-2024": build_isic_2024,
    "aptos": build_aptos,
    "panda": build_panda,
    "chexpert": build_chexpert,
    "cxr-lt": build_cxr_lt,
    "rsna-mammography": build_rsna_mammography,
    "mura": build_mura,
    "unifesp": build_unifesp,
    "medmnist": build_medmnist,
    "airogs": build_airogs,
    "odir": build_odir,
    "rfmid": build_rfmid,
}
