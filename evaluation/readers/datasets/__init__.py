"""Reading of datasets: the manifest, schemes, features, and the training and test splits."""
