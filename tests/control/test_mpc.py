import pickle
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import mpcsim
from mpcsim.control import surrogate
from mpcsim.env import ReamingEnv
from mpcsim.env.observation import FORCE_SET, PROGRESS, RATE, SIGNAL, TORQUE
from mpcsim.optimizer import solvers

NO_FAULTS = {"bounces_per_m": 0, "breaks_per_m": 0}


def ream(scenario, controller="elm-mpc", seed=0, **options):
    return mpcsim.simulate(scenario, mpcsim.make_controller(controller, scenario, **options), seed, "none")


def steady(run):
    return run.trace.filter(pl.col("running_s") == 30, pl.col("force_kn") > 0.98 * pl.col("force_set_kn"))


def drive(env, controller, observation, info, steps, corrupt=lambda step, observation: observation):
    actions = []
    for step in range(steps):
        actions.append(controller.act(corrupt(step, observation), info))
        observation, _, _, _, info = env.step(actions[-1])
    return np.array(actions), observation, info


def test_the_oracle_matches_a_brute_force_search_over_setpoints_by_depth(column):
    """Each layer's best setpoints are found by reaming it at every point of a grid, on the plant itself."""
    layers, best_cost = (("limestone", 3), ("basalt", 3), ("granite", 3)), 0.0
    speeds, forces = np.meshgrid(np.linspace(-0.3, 1, 24), np.linspace(-0.3, 0.5, 36))
    grid = np.column_stack([speeds.ravel(), forces.ravel()])
    for i, layer in enumerate(layers):
        envs = mpcsim.env.ReamingVectorEnv(len(grid), column(layer, top_m=3 * i, exact=True))
        envs.reset(seed=0)
        for _ in range(400):
            envs.fleet.step(grid)
        s = envs.fleet.states
        kept = (s["reamed_m"] == 3) & (s["limit_violations"] == 0)
        best_cost += (s["cost_time"] + s["cost_energy"] + s["cost_cutters_used"])[kept].min()
    best_cost += 2 * 500 / 6  # the rod changes between the layers
    summary = ream(column(*layers, exact=True, ground={"contact_width_m": 0.01}), "oracle").summary
    assert summary["cost"] == pytest.approx(best_cost, rel=0.01)


def test_under_another_cutting_law_learning_brings_it_near_the_oracle(column):
    scenario = column(("granite", 25), faults=NO_FAULTS, truth={"exponent": 1.5, "max_penetration_mm": 12})
    oracle, learning, fixed = (
        ream(scenario, name, horizon=3, **options).summary["cost"]
        for name, options in (("oracle", {}), ("elm-mpc", {}), ("elm-mpc", {"learning": False}))
    )
    assert learning / oracle - 1 < min(0.03, (fixed / oracle - 1) / 2)


def test_following_the_rock_does_not_teach_it_that_force_is_useless(column):
    scenario = column(("granite", 40), faults=NO_FAULTS)
    controller = mpcsim.make_controller("elm-mpc", scenario, horizon=2)
    last = steady(mpcsim.simulate(scenario, controller, 3, "none")).row(-1, named=True)
    true_slope = 3 * (1 - last["rate_m_h"] / last["speed_rpm"] / 0.06 / 15)
    assert controller.surrogate.belief.rows[surrogate.FORCE_SLOPE, 0] == pytest.approx(true_slope, abs=0.25)


def test_probing_dips_the_force_at_first_and_fades(column):
    trace = ream(column(("granite", 40), faults=NO_FAULTS), horizon=2).trace
    dips = 1 - trace["force_set_kn"] / trace["plan_force_kn"].arr.first()
    assert dips.min() > -1e-5
    assert dips[:50].max() == pytest.approx(0.08, abs=1e-3)
    assert dips[-300:].max() < 0.01


def test_along_an_active_limit_with_mismatch_the_violation_has_no_trend(column):
    scenario = column(("basalt", 20), faults=NO_FAULTS, rig={"torque_limit_knm": 150}, truth={"strength_ratio": 0.8})
    run = ream(scenario, horizon=3, learning=False)
    trace = steady(run)[30:]
    assert (trace["binding_limit"] == "torque").mean() > 0.9
    assert trace["torque_knm"].mean() > 0.95 * 150
    assert (trace["torque_knm"] > 150).mean() < 0.08
    assert abs(np.polyfit(np.linspace(0, 1, len(trace)), trace["torque_knm"], 1)[0]) < 0.01 * 150
    assert run.summary["stalls"] == 0


@pytest.mark.parametrize("name", ["elm-mpc", "physics-mpc", "pi"])
@pytest.mark.parametrize("seed", range(3))
def test_new_cutters_do_not_stall_a_drive_that_ran_at_its_limit(column, name, seed):
    scenario = column(("basalt", 5), faults=NO_FAULTS, rig={"torque_limit_knm": 150}, wear={"initial_wear": 0.97})
    options = {"force_kn": 3000, "torque_share": 0.97} if name == "pi" else {"horizon": 3, "probe": 0}
    env, controller = ReamingEnv(scenario), mpcsim.make_controller(name, scenario, **options)
    _, observation, info = drive(env, controller, *env.reset(seed=seed), 60)
    stalls = env.fleet.states["stalls"].item()
    assert env.fleet.states["torque_knm"] > 0.9 * 150
    env.change_cutters()
    drive(env, controller, observation, info, 20)
    assert env.fleet.states["stalls"] == stalls
    assert env.fleet.states["torque_knm"] > 0.9 * 150


def test_less_risk_means_fewer_periods_over_the_limit(column):
    scenario = column(("basalt", 6), faults=NO_FAULTS, rig={"torque_limit_knm": 150})
    cautious, bold = (ream(scenario, horizon=2, risk=risk).summary["limit_violations"] for risk in (0.001, 0.4))
    assert 10 * cautious < bold


def test_an_impossible_limit_is_reported_by_name_and_size(column):
    scenario = column(("granite", 5), exact=True, rig={"torque_limit_knm": 1}, time_limit_h=3)
    last = ream(scenario, "oracle").trace.row(-1, named=True)
    assert last["binding_limit"] == "torque"
    assert last["limit_excess"] == pytest.approx(last["predicted_torque_knm"] / 1 - 1, rel=0.02)
    assert last["limit_excess"] > 0.5


def test_the_limit_that_binds_is_named(column):
    def binding(**tables):
        return ream(column(("granite", 1), exact=True, **tables), "oracle", horizon=2).trace["binding_limit"][-1]

    assert binding() == ""
    assert binding(top_m=650) == "pull"
    assert binding(rig={"power_limit_kw": 50}) == "power"
    assert binding(head={"cutter_limit_kn": 100}) == "cutter_load"
    assert binding(string={"stress_limit_mpa": 60}) == "rod_stress"
    assert binding(top_m=400, prices={"cutter_set": 3e6}) == "stick_slip"


def test_each_objective_is_best_at_what_it_aims_for(column):
    scenario = column(("granite", 1.4), exact=True)
    ends = {
        objective: ream(scenario, objective=objective, horizon=3, probe=0).trace.row(-3, named=True)
        for objective in ("cost", "advance", "specific-energy", "rate")
    }
    assert ends["rate"]["rate_m_h"] == pytest.approx(1.5, rel=0.01)
    assert ends["advance"]["rate_m_h"] > 1.5 * ends["cost"]["rate_m_h"]
    energy = {name: end["torque_knm"] * end["speed_rpm"] / end["rate_m_h"] for name, end in ends.items()}
    assert min(energy, key=energy.get) == "specific-energy"


def test_dearer_wear_slows_the_head(column):
    scenario, speeds = column(("granite", 5), exact=True), []
    for price in (10_000, 40_000, 160_000):
        observation, info = ReamingEnv(scenario).reset(seed=0)
        speeds.append(mpcsim.make_controller("elm-mpc", scenario).act(observation, info | {"wear_price": price})[0])
    assert speeds[0] > speeds[1] > speeds[2]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1.0, 0.0])
@pytest.mark.parametrize("fields", [[TORQUE], [RATE], [SIGNAL, PROGRESS, FORCE_SET], slice(None)])
def test_bad_readings_leave_the_weights_clean_and_control_recovers(column, bad, fields):
    scenario = column(("granite", 5), exact=True, string={"rod_length_m": 5})

    def corrupt(step, observation):
        observation = observation.copy()
        observation[fields] = bad if 20 <= step < 30 else observation[fields]
        return observation

    def actions(*how):
        env, controller = ReamingEnv(scenario), mpcsim.make_controller("elm-mpc", scenario, horizon=3, probe=0)
        taken = drive(env, controller, *env.reset(seed=0), 80, *how)[0]
        assert np.isfinite(controller.surrogate.state).all()
        return taken

    upset = actions(corrupt)
    assert np.all(np.abs(upset) <= 1)
    assert upset[-1] == pytest.approx(actions()[-1], abs=0.02)


@pytest.mark.parametrize("compile", [False, True][: 1 + bool(shutil.which("cc"))])
def test_failed_solves_fall_back_in_order_and_are_counted(column, compile):
    scenario = column(("granite", 5), exact=True)
    env = ReamingEnv(scenario)
    controller = mpcsim.make_controller("elm-mpc", scenario, horizon=3, probe=0, compile=compile)
    before, observation, info = drive(env, controller, *env.reset(seed=0), 10)
    statuses, actions = [], []
    for price in [np.nan] * 4 + [40_000] * 12:
        actions.append(controller.act(observation, info | {"wear_price": price}))
        statuses.append(controller.diagnostics()["status"])
        observation, _, _, _, info = env.step(actions[-1])
    assert statuses[:5] == ["last plan", "last plan", "safe input", "safe input", "solved"]
    assert controller.solver_fallbacks == 4
    assert actions[3] == pytest.approx(controller.panel.action(4, 1054.9), abs=1e-3)
    assert actions[-1] == pytest.approx(before[-1], abs=0.02)


def test_it_learns_nothing_while_the_supervisor_has_the_rig(column):
    scenario, states = column(("granite", 5), faults=NO_FAULTS), []
    for supervising, torque_factor in ((True, 1.0), (True, 1.05), (False, 1.05)):
        env, controller = ReamingEnv(scenario), mpcsim.make_controller("elm-mpc", scenario, horizon=2)
        _, observation, info = drive(env, controller, *env.reset(seed=0), 10)
        observation[TORQUE] *= torque_factor
        controller.act(observation, info | {"supervising": supervising})
        states.append(controller.surrogate.state.tolist())
    assert states[0] == states[1] != states[2]


def test_a_raise_after_a_reset_equals_one_on_a_new_controller_and_the_solver_is_built_once(column):
    scenario = column(("granite", 11), ("shale", 11), faults=NO_FAULTS)
    used = mpcsim.make_controller("elm-mpc", scenario, horizon=4)
    built = solvers.build.cache_info().misses
    assert mpcsim.simulate(scenario, used, 1, "none").summary["steps"] > 500
    again = mpcsim.simulate(scenario, used, 2, "none")
    assert again.trace.equals(ream(scenario, seed=2, horizon=4).trace)
    assert solvers.build.cache_info().misses == built


def test_ipopt_reaches_the_same_setpoints(column):
    scenario = column(("basalt", 0.6), exact=True, rig={"torque_limit_knm": 180})
    fast, converged = (ream(scenario, solver=solver, horizon=5, probe=0) for solver in ("gauss-newton", "ipopt"))
    assert converged.summary["solver_fallbacks"] == 0
    for name in ("speed_set_rpm", "force_set_kn"):
        assert fast.trace[name][-1] == pytest.approx(converged.trace[name][-1], rel=0.005)


def test_pickled_mid_raise_it_goes_on_identically_in_another_process(column):
    scenario = column(("granite", 5))
    env, controller = mpcsim.Supervised(ReamingEnv(scenario), "ideal"), mpcsim.make_controller("elm-mpc", scenario)
    _, observation, info = drive(env, controller, *env.reset(seed=0), 50)
    script = """
import pickle, sys, numpy
numpy.random.seed(9)
env, controller, observation, info = pickle.load(sys.stdin.buffer)
for _ in range(100):
    observation, _, _, _, info = env.step(controller.act(observation, info))
print(observation.tolist())
"""
    state = pickle.dumps((env, controller, observation, info))
    there = subprocess.run([sys.executable, "-c", script], input=state, capture_output=True, check=True)
    assert there.stdout.decode().strip() == str(drive(env, controller, observation, info, 100)[1].tolist())


@pytest.mark.parametrize("name", ["elm-mpc", "physics-mpc"])
def test_its_first_action_does_not_depend_on_the_truth(column, name):
    actions = []
    for truth in ({}, {"exponent": 1, "max_penetration_mm": 9, "strength_ratio": 2, "abrasivity_ratio": 3}):
        scenario = column(("granite", 5), truth=truth)
        actions.append(mpcsim.make_controller(name, scenario, horizon=2).act(*ReamingEnv(scenario).reset(seed=0)))
    assert np.array_equal(*actions)


@pytest.mark.parametrize("seed", range(6))
def test_in_far_harder_rock_under_a_flatter_law_it_does_not_talk_itself_down_to_no_force(column, seed):
    truth = {"exponent": 1.5, "max_penetration_mm": 12, "rolling_share": 0.65, "strength_ratio": 2}
    scenario = column(("andesite", 6), faults=NO_FAULTS, truth=truth, time_limit_h=30)
    ours, oracle = (ream(scenario, name, seed, horizon=3).summary["cost_per_m"] for name in ("elm-mpc", "oracle"))
    assert ours < 1.1 * oracle


def test_the_learned_slope_never_rises_with_force(column):
    truth = {"exponent": 1.0, "max_penetration_mm": 12, "strength_ratio": 1.5}
    scenario = column(("andesite", 8), faults=NO_FAULTS, truth=truth)
    controller = mpcsim.make_controller("elm-mpc", scenario, horizon=2)
    for seed in range(4):
        mpcsim.simulate(scenario, controller, seed, "none", record=False)
        model, slopes = controller.surrogate, []
        for log_ratio in (-0.5, 0.0, 0.5):
            model.point[surrogate.FORCE] = model.point[surrogate.FORCE0] + model.state[surrogate.STRENGTH] + log_ratio
            model.linearise()
            slopes.append(model.belief.rows[surrogate.FORCE_SLOPE, 0])
        assert slopes[0] > 0.97 * slopes[1] > 0.94 * slopes[2] > 0
