"""A controller in closed loop on the real environment, timed a few steps at a time so that rivals can take turns.

Times are the thread's CPU time, so that other programs do not count. Reading that clock adds about a microsecond.
"""

import time

import numpy as np

import mpcsim
from mpcsim.env import ReamingEnv
from mpcsim.supervisor.wrapper import Supervised


class Driver:
    def __init__(self, scenario="layered", seed=0, section_m=None, supervisor="ideal", **options):
        self.controller = mpcsim.make_controller("elm-mpc", scenario, **options)
        self.env = Supervised(ReamingEnv(scenario, section_m=section_m), supervisor)
        self.start(seed)

    def start(self, seed):
        self.seed = seed
        self.observation, self.info = self.env.reset(seed=seed)
        self.controller.reset(seed=seed)
        self.forget_timings()

    def forget_timings(self):
        self.act_s, self.step_s, self.actions = [], [], []

    def drive(self, steps):
        """Go on for `steps` periods, or to the end of the raise."""
        for _ in range(steps):
            if "ending" in self.info:
                break
            start = time.thread_time()
            action = self.controller.act(self.observation, self.info)
            acted = time.thread_time()
            self.observation, _, _, _, self.info = self.env.step(action)
            self.step_s.append(time.thread_time() - acted)
            self.act_s.append(acted - start)
            self.actions.append(action)

    @property
    def cost_per_m(self):
        fleet = self.env.unwrapped.fleet
        state = fleet.states[0]
        cost = sum(state[name] for name in state.dtype.names if name.startswith("cost_"))
        return cost / (state["reamed_m"] - state["start_m"])

    @property
    def travel(self):
        """The sum of the absolute changes of log speed, and of log force."""
        return np.abs(np.diff(np.log(np.array(self.actions, float) + 1), axis=0)).sum(axis=0)


def take_turns(drivers, steps, turn=50):
    for _ in range(steps // turn):
        for driver in drivers:
            driver.drive(turn)


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
