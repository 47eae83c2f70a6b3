"""A classifier over densities as the chain's black box."""

import numpy as np

from jumpforest.engine import DensityClassifier, JumpDiffusionSelector, ParzenDensity


def test_the_chain_moves_its_weight_to_a_column_whose_classes_differ_only_in_spread():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((300, 4)), np.arange(300) % 2
    X[y == 1, 2] *= 5
    selector = JumpDiffusionSelector(
        1,
        estimator=DensityClassifier(ParzenDensity("rule", shape="covariance")),
        compose=False,
        ranking="weight",
        n_chains=1,
        n_steps=40,
        # Without jumps, which the screening informs, only the classifier's loss moves weight.
        settings={"jump_rate": 0.0, "subset_size": 1, "subsets_per_step": 4, "sigma": 0.01},
        random_state=0,
    ).fit(X, y)
    assert selector.features_ == [(2,)]
    # A classifier that ignores its columns leaves about a quarter on each.
    assert selector.weights_[0] > 0.4
