"""A controller of your own. Run it with `mpcsim run --controller controllers/example.py:TorqueFollower`."""

import mpcsim


class TorqueFollower(mpcsim.Controller):
    """Hold one speed, and nudge the force until the torque is a share of the rig's limit."""

    def __init__(self, scenario, speed_rpm=4.5, torque_share=0.75):
        super().__init__(scenario)
        self.speed_rpm = speed_rpm
        self.target_knm = torque_share * scenario.rig.torque_limit_knm

    def reset(self, seed=None):
        self.force_kn = None

    def act(self, observation, info):
        reading = self.panel.read(observation)
        if self.force_kn is None:
            self.force_kn = reading.survey_force_kn
        elif reading.force_kn > 0.9 * self.force_kn:  # wait out restarts and the supervisor's unloading
            self.force_kn *= 1.01 if reading.torque_knm < self.target_knm else 0.98
        return self.panel.action(self.speed_rpm, min(self.force_kn, reading.force_cap_kn))
