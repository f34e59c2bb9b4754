"""Learners, predictors, folds and scores, on arrays only."""
