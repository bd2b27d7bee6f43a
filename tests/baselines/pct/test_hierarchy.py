from irmaboard.baselines.pct.hierarchy import Hierarchy

DAG = Hierarchy({"c": ["a", "b"], "a": [], "b": ["a"]})


def test_node_weight_is_decay_times_mean_parent_weight():
    assert DAG.compute_weights(0.75).tolist() == [0.75 * (0.75 + 0.75**2) / 2, 0.75, 0.75**2]


def test_class_vector_includes_all_ancestors():
    assert DAG.build_vectors([[0], [2]]).to_dense(3).tolist() == [
        [True, True, True],
        [False, True, True],
    ]
