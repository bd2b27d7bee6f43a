"""Predictive clustering trees (PCTs) for hierarchical classification, and their ensembles.

`estimators` has the scikit-learn classifiers, and `algorithm` the entry point of the `pct-*`
presets. The split criterion and its tuned loops are in `split_search`.

I. Dimitrovski, D. Kocev, S. Loskovska and S. Dzeroski, "ImageCLEF 2009 Medical Image Annotation
Task: PCTs for Hierarchical Multi-Label Classification", CLEF 2009 Working Notes.
"""
