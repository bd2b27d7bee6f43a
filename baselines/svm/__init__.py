"""Idiap's support vector machines for the ImageCLEF medical annotation task, 2007 to 2009.

`estimator` has the scikit-learn classifier, and `algorithm` the entry point of the `svm-*` presets.
The kernel is defined in `chi2_kernel`, and its tuned inner loop in `chi2_distance`.

Section numbers in this package refer to B. Caputo, "Medical image annotation".
"""
