"""Images, training labels and truth."""
