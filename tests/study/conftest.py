import textwrap

import pytest

PILOT = """
import os
import time

import mpcsim


class Pilot(mpcsim.Controller):
    def __init__(self, scenario, speed_rpm=4.0, log=None, pause_s=0.0, fail_on=None, die_on=None):
        super().__init__(scenario)
        self.action = self.panel.action(speed_rpm, 1500)
        self.log, self.pause_s, self.fail_on, self.die_on = log, pause_s, fail_on, die_on

    def reset(self, seed=None):
        if self.log:
            with open(self.log, "a") as file:
                file.write(f"{seed} {os.getpid()}\\n")
        time.sleep(self.pause_s)
        if seed == self.fail_on:
            raise ZeroDivisionError("no luck")
        if seed == self.die_on:
            os._exit(9)

    def act(self, observation, info):
        return self.action
"""


@pytest.fixture
def own_study(tmp_path):
    """Writes a study of a user's controller on a user's geology. Keywords are the controller's settings."""
    (tmp_path / "pilot.py").write_text(PILOT)
    (tmp_path / "hole.csv").write_text("from_m,to_m,rock\n0,1,granite\n")

    def write(seeds=4, others="", **settings):
        table = ", ".join(f"{key} = {value!r}" for key, value in settings.items())
        text = f"""
            scenarios = [{{use = "granite", geology = "hole.csv"}}]
            controllers = [{{use = "pilot.py:Pilot", set = {{{table}}}}}, {others}]
            supervisors = ["none"]
            seeds = {seeds}
        """
        (tmp_path / "study.toml").write_text(textwrap.dedent(text))
        return tmp_path / "study.toml"

    return write
