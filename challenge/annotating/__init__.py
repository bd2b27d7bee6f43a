"""Annotation of new images with the stored models of reference baselines."""
