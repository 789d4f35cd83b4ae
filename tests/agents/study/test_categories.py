import gymnasium as gym
import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from pushsense.agents import MinEnt, PaperModel, categorize
from pushsense.envs import InputError, collect

SIX = {
    f"{kind}{n}": lambda x, rng, m=m + n / 3: rng.normal(m + x)
    for kind, m in zip("abc", (0, 6, 12), strict=True)
    for n in (1, 2)
}


def test_the_distance_is_the_symmetric_kl_divergence(made_up_log):
    log = made_up_log(SIX)
    mean, variance = PaperModel.fit(log).predict(np.unique(log.actions, axis=0))

    def by_quadrature(action):
        p, q = (norm(mean[action, label, 0], variance[action, label, 0] ** 0.5) for label in (0, 2))
        return quad(lambda e: (p.pdf(e) - q.pdf(e)) * (p.logpdf(e) - q.logpdf(e)), -12, 18)[0]

    found = categorize(log, scale="paper")
    assert found.distances[0, 2] == pytest.approx(np.mean([by_quadrature(action) for action in range(5)]))
    assert found.similarity[0, 2] == pytest.approx(np.exp(-(found.distances[0, 2] ** 2) / (2 * found.distances.var())))


def test_planted_groups_are_found_and_counted(made_up_log):
    found = categorize(made_up_log(SIX))
    assert found.suggested == 3
    assert found.cut(3) == {name: f"{name[0]}1 +1" for name in SIX}
    with pytest.raises(InputError, match="from 2 to 6 categories"):
        found.cut(7)


def test_balls_and_cylinders_are_clusters_of_their_own_that_a_model_can_name(tmp_path):
    log = collect(tmp_path / "log.csv", 4, facing=True, seed=5)
    found = categorize(log)
    cuts = [found.cut(count) for count in range(2, 11)]

    def stands_alone(group, cut):
        return {name for name in cut if cut[name] == cut[group[0]]} == set(group)

    balls, cylinders = log.classes[:4], log.classes[8:12]
    assert any(stands_alone(cylinders, cut) for cut in cuts)
    cut = next(cut for cut in cuts if stands_alone(balls, cut))
    with gym.make("pushsense/Push-v0", facing=True) as env:
        agent = MinEnt(PaperModel.fit(log[log.objects != "ball-brown"].renamed(cut)), env, seed=0)
        env.reset(seed=0, options={"object": "ball-brown"})
        for _ in range(4):
            agent.observe(env.step(agent.act())[0])
    assert agent.belief.best == cut["ball-brown"]
