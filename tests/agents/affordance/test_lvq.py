import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from pushsense.agents import GRLVQ, SRNG
from pushsense.agents.affordance.lvq import learn, rank_weights

KINDS = pytest.mark.parametrize("kind", [GRLVQ, SRNG])


@KINDS
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_checks(kind):
    assert not [check for check in check_estimator(kind(epochs=30), on_fail=None) if check["status"] == "failed"]


@pytest.mark.parametrize("reach", [0.0, 1.5])
@pytest.mark.parametrize("seed", range(5))
def test_an_update_follows_the_finite_differences_of_the_cost(reach, seed):
    rng, rate = np.random.default_rng(seed), 1e-6
    x, prototypes, relevances = rng.normal(size=4), rng.normal(size=(9, 4)), rng.dirichlet(np.full(4, 5))
    shares = np.exp(-np.arange(3) / reach) if reach else np.array([1, 0, 0])

    def cost(numbers):
        distances = (x - numbers[:-4].reshape(9, 4)) ** 2 @ numbers[-4:]
        own, other = np.sort(distances[3:6]), np.delete(distances, [3, 4, 5]).min()
        return shares @ expit((own - other) / (own + other)) / shares.sum()

    slope = approx_fprime(np.append(prototypes, relevances), cost)
    moved, weighed = prototypes.copy(), relevances.copy()
    learn(x, 3, 3, moved, weighed, (rate, rate, rate), rank_weights(3, reach), (np.empty(9), np.empty(4)))
    np.testing.assert_allclose((prototypes - moved).ravel() / rate, slope[:-4], atol=1e-5)
    stepped = relevances - rate * slope[-4:]
    np.testing.assert_allclose((weighed - stepped / stepped.sum()) / rate, 0, atol=1e-5)


@KINDS
def test_relevances_find_planted_features_among_noise(kind):
    X = np.random.default_rng(0).normal(size=(600, 20))
    y = np.char.add(np.where(X[:, 3] > 0, "a", "b"), np.where(X[:, 11] > 0, "c", "d"))
    fitted = kind(epochs=200, random_state=0).fit(X[:400], y[:400])
    assert fitted.relevances_[[3, 11]].sum() > 0.7
    assert fitted.relevances_.sum() == pytest.approx(1)
    assert fitted.score(X[400:], y[400:]) > 0.85


@KINDS
def test_works_in_a_pipeline_and_a_grid_search(kind):
    X = np.random.default_rng(0).normal(size=(200, 2)) * (1, 1000)
    y = np.where(X[:, 0] * X[:, 1] > 0, "topple", "slide")
    grid = {f"{kind.__name__.lower()}__prototypes_per_class": [1, 15]}
    search = GridSearchCV(make_pipeline(StandardScaler(), kind(epochs=50, random_state=0)), grid, cv=3).fit(X, y)
    assert list(search.best_params_.values()) == [15]
    assert search.best_score_ > 0.85
