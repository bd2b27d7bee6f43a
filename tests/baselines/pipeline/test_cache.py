import os

import numpy as np

from irmaboard.baselines.pipeline.cache import ArrayCache


def test_eviction_deletes_the_least_recently_used_entry(tmp_path):
    array_cache = ArrayCache(tmp_path, gigabytes=2500 / 1024**3)
    paths = [array_cache.get_path([index]) for index in range(3)]
    for timestamp, path in enumerate(paths):
        array_cache.save_array(path, np.zeros(1000, np.uint8))
        os.utime(path, (timestamp, timestamp))
    assert array_cache.load_array(paths[0]) is not None
    array_cache.evict_oldest()
    assert [path.exists() for path in paths] == [True, False, True]


def test_truncated_entry_is_a_cache_miss(array_cache):
    path = array_cache.get_path(["key"])
    array_cache.save_array(path, np.zeros(1000, np.uint8))
    path.write_bytes(path.read_bytes()[:300])
    assert array_cache.load_array(path) is None
