"""Class lists and grade sheets."""
