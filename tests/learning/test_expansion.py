import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mpcsim.errors import InputError
from mpcsim.learning import KernelExpansion, KSVMClassifier


def expansion(inputs=4):
    draw = np.random.default_rng(0).normal
    return KernelExpansion(
        draw(size=inputs), 1 + draw(size=inputs) ** 2, draw(size=(37, inputs)), draw(size=(37, 2)), draw(size=2), 0.2
    )


@pytest.mark.parametrize("inputs", [1, 2, 3, 7, 18])
def test_scores_follow_the_formula(inputs):
    model, X = expansion(inputs), np.random.default_rng(1).normal(size=(20, inputs))
    kernel = np.exp(-0.2 * cdist((X - model.offset) / model.scale, model.centres, "sqeuclidean"))
    expected = kernel @ model.weights + model.bias
    np.testing.assert_allclose(model.score(X), expected, atol=1e-12)
    np.testing.assert_allclose([model.score_one(x) for x in X], expected[:, 0], atol=1e-12)


def test_the_kernel_is_accurate_from_near_to_far():
    bump = KernelExpansion([0], [1], [[0]], [[1]], [0], 1)
    x = np.append(np.linspace(0, 40, 5001), 1e150)
    np.testing.assert_allclose(bump.score(x[:, None])[:, 0], np.exp(-(x**2)), rtol=1e-12, atol=1e-130)


def test_a_stored_model_scores_alike_in_a_process_without_scikit_learn(tmp_path):
    X = np.random.default_rng(0).normal(500, 50, (100, 3))
    model = KSVMClassifier().fit(X, X[:, 0] > 500)
    np.savez(tmp_path / "model.npz", **model.expansion_.to_arrays())
    script = (
        "import sys, numpy, mpcsim.learning.kalman, mpcsim.learning.activations\n"
        "from mpcsim.learning import KernelExpansion\n"
        "print(KernelExpansion.from_arrays(numpy.load('model.npz')).score_one([520, 480, 500]))\n"
        "assert 'sklearn' not in sys.modules"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert float(printed) == pytest.approx(model.decision_function([[520, 480, 500]])[0], abs=1e-12)


@pytest.mark.parametrize("row", [[0, 0, np.nan, 0], [np.inf, 0, 0, 0], [0, 0, 0]])
def test_a_bad_row_is_refused(row):
    with pytest.raises(InputError):
        expansion().score_one(row)
    with pytest.raises(InputError):
        expansion().score([row])


@pytest.mark.parametrize(
    ("name", "value"),
    [("format_version", 2), ("weights", np.ones((5, 2))), ("scale", np.zeros(4)), ("gamma", np.nan), ("bias", None)],
)
def test_damaged_arrays_are_refused(name, value):
    arrays = {key: array for key, array in (expansion().to_arrays() | {name: value}).items() if array is not None}
    with pytest.raises(InputError, match=name.split("_")[0]):
        KernelExpansion.from_arrays(arrays)
