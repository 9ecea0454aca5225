"""The rest of the closed loop: the supervisor's share, the online update beside PyRCN, and a million steps.

PyRCN needs torch: install a CPU build of that, then `pip install --no-deps pyrcn`. Memory is read from Linux's /proc.
"""

import itertools
import resource
import time
from pathlib import Path

import numpy as np
from mpc_driver import Driver, print_table, take_turns

import mpcsim
from mpcsim.env import ReamingEnv

TURN = 50


def supervisors():
    """Means, because the cutters are reviewed only every tenth step. The median turn leaves out other programs."""
    drivers = {name: Driver(supervisor=name) for name in ("none", "odometer", "ideal", "learned")}
    take_turns(drivers.values(), 2000, TURN)  # left alone for much longer, the head is wrecked
    step_us = {
        name: 1e6 * np.median(np.add(driver.act_s, driver.step_s).reshape(-1, TURN).mean(axis=1))
        for name, driver in drivers.items()
    }
    rows = [
        [name, f"{us:.0f}", f"{us / step_us['none'] - 1:+.0%}", "+50%" if name == "learned" else ""]
        for name, us in step_us.items()
    ]
    print_table(["Supervisor", "Closed-loop step, µs", "Added", "Target, at most"], rows)


def online_update():
    from pyrcn.extreme_learning_machine import ELMRegressor

    controller, env = mpcsim.make_controller("elm-mpc"), ReamingEnv()
    peer, update = ELMRegressor(hidden_layer_size=controller.options.hidden), controller.update
    ours_s, peer_s, samples = [], [], []

    def timed_update(observation, info):
        start = time.thread_time()
        update(observation, info)
        ours_s.append(time.thread_time() - start)

    controller.update = timed_update
    observation, info = env.reset(seed=0)
    for _ in range(20):
        for _ in range(TURN):
            observation, _, _, _, info = env.step(controller.act(observation, info))
            samples.append((controller.surrogate.point[None, :3].copy(), controller.optimizer.outputs[:1].copy()))
        for sample in samples[-TURN:]:
            start = time.thread_time()
            peer.partial_fit(*sample)
            peer_s.append(time.thread_time() - start)
    ours, theirs = np.median(ours_s), np.median(peer_s)
    rows = [
        ["PyRCN `partial_fit`", f"{1e6 * theirs:.0f}", "1×", ""],
        ["`ElmMpc.update`", f"{1e6 * ours:.0f}", f"{theirs / ours:.0f}×", "20×"],
    ]
    print_table(["One online update", "Median µs", "Against PyRCN", "Target"], rows)


def million_steps(marks=(10_000, 100_000, 1_000_000), window=2000):
    """Raise follows raise, and the controller is never reset. A new one takes turns with it, as the clock."""
    old, young, seeds, done, rows = (
        Driver(supervisor="learned"),
        Driver(supervisor="learned"),
        itertools.count(1),
        0,
        [],
    )
    for mark in marks:
        while done < mark:
            old.drive(1000)
            done += len(old.act_s)
            old.forget_timings()
            if "ending" in old.info:
                old.observation, old.info = old.env.reset(seed=next(seeds))
        young.start(0)
        old.observation, old.info = old.env.reset(seed=0)
        take_turns([old, young], window, TURN)
        old_us, young_us = (1e6 * np.median(np.add(driver.act_s, driver.step_s)) for driver in (old, young))
        resident_mb = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6
        rows.append([f"{mark:,}", f"{old_us:.0f}", f"{old_us / young_us:.2f}×", f"{resident_mb:.1f}"])
    print_table(["After steps", "Closed-loop step, µs", "Against a new controller", "Resident MB"], rows)


if __name__ == "__main__":
    supervisors()
    online_update()
    million_steps()
