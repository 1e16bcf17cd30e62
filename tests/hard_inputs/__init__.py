"""Inputs on which regression libraries commonly fail, for every estimator that they apply to."""
