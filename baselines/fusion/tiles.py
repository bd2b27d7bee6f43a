"""Tiles of a fixed size, which make fusion's results independent of the thread count."""

from irmaboard.evaluation.blocks import generate_blocks

#: Rows in a tile of fusion's float32 products. Changing it changes their last bits.
TILE_ROWS = 512


def generate_slices(stop: int, start: int = 0, step: int = TILE_ROWS) -> list[slice]:
    """Return consecutive slices of at most `step` rows that cover `range(start, stop)`."""
    return [slice(offset, min(offset + step, stop)) for offset in range(start, stop, step)]


def generate_tiles(row_count: int) -> list[slice]:
    """Return the row slices in which `row_count` images are predicted: at least one."""
    return generate_blocks(row_count, 1, TILE_ROWS)
