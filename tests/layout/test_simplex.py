from itertools import product
from random import Random

import numpy as np
import pytest

from mirviz.layout.simplex import Tree, relax


@pytest.mark.parametrize("seed", range(20))
def test_no_placement_on_a_grid_is_better_from_a_cold_start_or_a_warm_one(seed):
    random = Random(seed)
    arcs = [(0, 1), (1, 2), (2, 3)] + [random.sample(range(4), 2) for _ in range(6)]
    tails, heads = np.array(arcs).T
    push, pull = np.array([[random.randint(0, 9) for _ in arcs] for _ in range(2)])
    tree = Tree(tails, heads, push, pull, parent=np.array([0, 0, 1, 2]), parent_arc=np.array([0, 0, 1, 2]))
    grid = np.array([(0, *rest) for rest in product(range(-9, 10), repeat=3)])
    for _ in range(2):
        lengths = np.array([random.randint(-3, 3) for _ in arcs], dtype=float)
        tree, best = relax(tree, lengths, budget=10_000)
        x = np.vstack([tree.positions(lengths), grid])
        excess = x[:, heads] - x[:, tails] - lengths
        costs = np.where(excess > 0, excess * pull, -excess * push).sum(axis=1)
        assert best
        assert costs[0] == costs.min()
