"""Rounds and formats scores. Every displayed score goes through this module."""

SCORE_DECIMALS = 2


def format_score(value: float, decimals: int = SCORE_DECIMALS) -> str:
    """Return `round(value, decimals)` as text, which is the value that a blind board ranks by.

    An exact tie rounds to the even digit (0.625 gives 0.62), and zero has no sign.
    """
    return f"{value:z.{decimals}f}"
