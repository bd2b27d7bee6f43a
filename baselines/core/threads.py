"""Parallel execution of independent calls in threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], thread_count: int
) -> list[Result]:
    """Return `function(item)` for each of `items`, in order, using up to `thread_count` threads.

    If a call raises, the calls that have not started are cancelled.
    """
    if thread_count <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(thread_count) as pool:
        return list(pool.map(function, items))
