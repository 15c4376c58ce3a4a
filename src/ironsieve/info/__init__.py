"""Entropy and mutual information of discrete variables, in bits.

A variable is a sequence with one value for each row, or a two-dimensional table whose columns are taken
jointly. Each distinct value is a category, and so is "missing".
"""

from ironsieve.info.measures import (
    conditional_entropy,
    conditional_mutual_information,
    entropy,
    interaction_information,
    joint_entropy,
    mutual_information,
)

__all__ = [
    "conditional_entropy",
    "conditional_mutual_information",
    "entropy",
    "interaction_information",
    "joint_entropy",
    "mutual_information",
]
