from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from pushsense.agents import AffordanceModel
from pushsense.agents.affordance.forest import Forest, ForestClassifier
from pushsense.envs.affordance import Push


def push_on_a_box(across, height, tall=0.2):
    """An upright box, 0.2 m wide and 0.04 m deep, of which the front and the top are seen."""
    xs = np.linspace(-0.1, 0.1, 40)
    front = [(x, 0.6, z) for x in xs for z in np.linspace(0, tall, 40)]
    top = [(x, y, tall) for x in xs for y in np.linspace(0.6, 0.64, 8)]
    return Push.through(front + top, (across, 0.5, height), (across, 0.7, height))


@pytest.mark.parametrize("released", [False, True])
def test_the_built_in_model_and_one_of_format_1_know_what_a_box_does(released):
    file = Path(__file__).parents[2] / "released/affordance-model.npz"
    model = AffordanceModel.load(file) if released else AffordanceModel.builtin()
    pushes = [push_on_a_box(0, 0.18), push_on_a_box(0.08, 0.02), push_on_a_box(-0.08, 0.02)]
    assert [each.label for each in model.predict_all(pushes)] == ["topple", "left", "right"]


def test_a_box_far_taller_than_any_in_training_still_topples():
    assert AffordanceModel.builtin().predict(push_on_a_box(0, 0.4, tall=0.45)).probabilities["topple"] > 0.7


def test_the_forest_gives_the_probabilities_of_scikit_learns():
    features = np.random.default_rng(0).normal(size=(300, 9))
    labels = np.array(list("abc"))[(features[:, 0] > 0) + 1 * (features[:, 1] + features[:, 2] > 0)]
    forests = (
        ForestClassifier(Forest(300, {"max_features": "sqrt"}, bootstrap=True)),
        RandomForestClassifier(300, random_state=0),
    )
    ours, theirs = (forest.fit(features[:150], labels[:150]).predict_proba(features[150:]) for forest in forests)
    assert abs(ours - theirs).mean() < 0.03
