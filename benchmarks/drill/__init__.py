"""Submit runs while injecting faults, then verify that none was lost or scored incorrectly."""
