"""Shows a baseline's stages as progress bars."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import Progress

from irmaboard.baselines.pipeline.cache import ArrayCache
from irmaboard.baselines.pipeline.tracker import Tracker
from irmaboard.config.data_directory import get_cache_size_gb, get_data_directory
from irmaboard.terminal.progress import create_progress_bars


class ProgressBarTracker(Tracker):
    def __init__(self, bars: Progress, seed: int) -> None:
        super().__init__(ArrayCache(get_data_directory() / "cache", get_cache_size_gb()), seed=seed)
        self.bars = bars

    def start_stage(self, name: str, steps: int) -> None:
        self.bars.add_task(name, total=steps, visible=steps > 0)
        super().start_stage(name, steps)

    def report_progress(self, steps: int = 1) -> None:
        super().report_progress(steps)
        if self.bars.task_ids:
            self.bars.advance(self.bars.task_ids[-1], steps)


@contextmanager
def create_tracker(seed: int) -> Iterator[Tracker]:
    """Yield a tracker that caches features in the data directory and shows a bar per stage."""
    with create_progress_bars() as bars:
        yield ProgressBarTracker(bars, seed)
