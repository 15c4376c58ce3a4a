import numpy as np

from ironsieve.preparation.problem import Problem


def find_distrusted(problem: Problem) -> np.ndarray:
    raise NotImplementedError
