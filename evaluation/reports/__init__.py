"""Run reports, run comparisons and charts. All of them can reveal true labels."""
