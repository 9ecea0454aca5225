import pytest

import mpcsim
from mpcsim.seeds import SCORING_SEEDS
from mpcsim.study import engine


def test_it_finds_what_the_oracle_finds_and_never_on_a_scored_seed(column, monkeypatch):
    scenario, seeds, execute = column(("granite", 3), exact=True), [], engine.execute
    monkeypatch.setattr(engine, "execute", lambda parcel: seeds.append(parcel.job.seed) or execute(parcel))
    ranges = {"speed_rpm": (1, 8), "force_kn": (800, 2300)}
    tuned = mpcsim.tune(scenario, "constant", "none", ranges=ranges, trials=40, seeds=1, workers=1)
    oracle = mpcsim.simulate(scenario, "oracle", supervisor="none").summary["cost_per_m"]
    assert tuned.cost_per_m == pytest.approx(oracle, rel=0.01)
    assert tuned.first_cost_per_m > 1.2 * oracle
    assert tuned.definition.options == tuned.settings
    assert len(seeds) == 40
    assert not any(seed in SCORING_SEEDS for seed in seeds)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ranges": {"sped_rpm": (1, 2)}}, "Did you mean 'speed_rpm'"),
        ({"ranges": {"speed_rpm": (3, 2)}}, "low end below"),
        ({"controller": "empirical"}, "no ranges of its own"),
        ({"trials": 10**6}, "at most"),
    ],
)
def test_mistakes_are_refused_before_any_run(arguments, message):
    with pytest.raises(mpcsim.InputError, match=message):
        mpcsim.tune("granite", **arguments)
