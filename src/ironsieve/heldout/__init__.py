"""The one way to ask how good some columns are: folds, a detector and a score."""
