"""Synthetic data for the other challenges, scored with scikit-learn or a plain loop."""

import numpy as np
from sklearn import metrics

from tests.examples.synthetic_data import (
    ROW_COUNT,
    Example,
    format_class_list,
    format_columns,
    format_lines,
    join_label_sets,
    name_columns,
)

CLASS_COUNT = 30


def build_inaturalist(data):
    ids, labels = data.format_ids(), data.draw_labels(CLASS_COUNT)
    rankings = data.draw_rankings(labels, CLASS_COUNT, 3)
    cells = [" ".join(map(str, row)) for row in rankings]
    return Example(
        format_columns({"id": ids, "predicted": labels}),
        format_columns({"id": ids, "predicted": cells}),
        {"predicted": _compute_top_k_errors(labels, rankings, (1, 3))},
        files={"classes.csv": format_class_list(range(CLASS_COUNT))},
    )


def build_imagenet(data):
    ids, labels = data.format_ids("ILSVRC2012_test_{:08}"), data.draw_labels(CLASS_COUNT)
    rankings = data.draw_rankings(labels, CLASS_COUNT, 5)
    return Example(
        format_columns({"image_id": ids, "synset": labels + 1}),
        format_lines(ids, *(rankings + 1).T),
        {"synset": _compute_top_k_errors(labels, rankings, (5, 1))},
        files={"classes.csv": format_class_list(range(1, CLASS_COUNT + 1))},
    )


def build_herbarium(data):
    ids, labels = data.format_ids(), data.draw_labels(CLASS_COUNT)
    # Some classes are only predicted, and some do not occur at all.
    predicted = data.corrupt_labels(labels, CLASS_COUNT + 5)
    return Example(
        format_columns({"Id": ids, "Predicted": labels}),
        format_columns({"Id": ids, "Predicted": predicted}),
        {"Predicted": {"f1": metrics.f1_score(labels, predicted, average="macro")}},
        files={"classes.csv": format_class_list(range(CLASS_COUNT + 10))},
    )


def build_plantclef(data):
    ids, species = data.format_ids("CBN-Pla-B{}-20130807"), range(1355868, 1355868 + CLASS_COUNT)
    truth, transects = data.draw_label_sets(CLASS_COUNT), data.draw_labels(12)
    predicted = data.corrupt_label_sets(truth)
    transect_scores = [
        metrics.f1_score(truth[rows], predicted[rows], average="samples")
        for rows in (transects == transect for transect in range(12))
    ]
    true_cells, predicted_cells = (
        [f"[{cell}]" for cell in join_label_sets(matrix, species, ", ")]
        for matrix in (truth, predicted)
    )
    attributes = {"transect": transects, "weight": 1 / np.bincount(transects)[transects]}
    return Example(
        format_columns({"quadrat_id": ids, "species_ids": true_cells, **attributes}),
        format_columns({"quadrat_id": ids, "species_ids": predicted_cells}),
        {"species_ids": {"f1:average=samples": np.mean(transect_scores)}},
        files={"classes.csv": format_class_list(species)},
    )


def build_snakeclef(data):
    def compute_cost(true, predicted):
        is_venomous = true % 3 == 0, predicted % 3 == 0
        return 0 if true == predicted else {(False, False): 1, (True, False): 5}.get(is_venomous, 2)

    return _build_observation_example(
        data, "observation_id", range(CLASS_COUNT), compute_cost, "cost:aggregate=sum", np.sum
    )


def build_fungiclef(data):
    def compute_cost(true, predicted):
        is_poisonous = true % 3 == 0, predicted % 3 == 0
        return (true != predicted) + {(True, False): 100, (False, True): 1}.get(is_poisonous, 0)

    return _build_observation_example(
        data, "observationID", range(-1, CLASS_COUNT), compute_cost, "cost", np.mean
    )


def build_fathomnet(data):
    paths = [
        ("Animalia", "Cnidaria"),
        ("Animalia", "Cnidaria", "Actiniaria"),
        ("Animalia", "Cnidaria", "Octocorallia"),
        ("Animalia", "Cnidaria", "Octocorallia", "Paragorgia arborea"),
        ("Animalia", "Porifera"),
        ("Animalia", "Porifera", "Hexactinellida"),
    ]
    ids, names = data.format_ids(), np.array([path[-1] for path in paths])
    labels = data.draw_labels(len(paths))
    predicted = data.corrupt_labels(labels, len(paths))
    distances = [
        len({*paths[true]} ^ {*paths[other]}) for true, other in zip(labels, predicted, strict=True)
    ]
    taxonomy = {"parent": [path[-2] for path in paths], "child": names}
    return Example(
        format_columns({"annotation_id": ids, "concept_name": names[labels]}),
        format_columns({"annotation_id": ids, "concept_name": names[predicted]}),
        {"concept_name": {"tree_distance": np.mean(distances)}},
        files={"taxonomy.csv": format_columns(taxonomy)},
    )


def build_clus_hmc(data):
    nodes = ["1", "1/1", "1/2", "1/2/1", "1/2/2", "2", "2/1", "2/2"]
    listed = data.draw_label_sets(len(nodes))
    is_ancestor = [[f"{node}/".startswith(f"{other}/") for other in nodes] for node in nodes]
    truth = listed @ is_ancestor > 0
    scores = data.draw_scores(truth)
    area = metrics.average_precision_score(truth, scores, average="micro")
    header = f"@RELATION a\n@ATTRIBUTE x numeric\n@ATTRIBUTE class hierarchical {','.join(nodes)}\n"
    rows = {"x": data.rng.random(ROW_COUNT), "class": join_label_sets(listed, nodes, "@")}
    ids = [f"test-{number}" for number in range(1, ROW_COUNT + 1)]
    return Example(
        f"{header}@DATA\n".encode() + format_columns(rows, header=False),
        format_columns({"id": ids, **name_columns(nodes, scores)}),
        {"class": {"average_precision:average=micro": area}},
    )


def _compute_top_k_errors(labels, rankings, ks):
    is_correct = rankings == labels[:, None]
    return {
        f"top_k_accuracy:k={k},report=error": 1 - is_correct[:, :k].any(axis=1).mean() for k in ks
    }


def _build_observation_example(data, case_name, classes, compute_cost, metric, aggregate):
    cases = data.format_ids("27{:06}", repeat=2)
    indexes = data.draw_labels(len(classes), ROW_COUNT // 2)
    labels = np.array(classes)[indexes]
    predicted = np.array(classes)[data.corrupt_labels(indexes, len(classes))]
    costs = {other: [compute_cost(true, other) for true in classes] for other in classes}
    expected = {
        metric: aggregate(list(map(compute_cost, labels.tolist(), predicted.tolist()))),
        "f1": metrics.f1_score(labels, predicted, average="macro"),
    }
    truth = {case_name: cases, "image_path": data.format_ids("{}.jpg")}
    return Example(
        format_columns(truth | {"class_id": labels.repeat(2)}),
        format_columns({case_name: cases[::2], "class_id": predicted}),
        {"class_id": expected},
        files={
            "classes.csv": format_class_list(classes),
            "costs.csv": format_columns({"true": classes, **costs}),
        },
    )


BUILDERS = {
    "inaturalist": build_inaturalist,
    "herbarium": build_herbarium,
    "plantclef": build_plantclef,
    "snakeclef": build_snakeclef,
    "fungiclef": build_fungiclef,
    "fathomnet-2025": build_fathomnet,
    "imagenet": build_imagenet,
    "clus-hmc": build_clus_hmc,
}
