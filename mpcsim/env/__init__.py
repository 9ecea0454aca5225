"""The Gymnasium environment, single and vectorised."""

from mpcsim.env.observation import OBSERVATION_FIELDS, Panel, Reading
from mpcsim.env.single import ReamingEnv
from mpcsim.env.vector import ReamingVectorEnv
from mpcsim.registration import register

register()

__all__ = ["OBSERVATION_FIELDS", "Panel", "Reading", "ReamingEnv", "ReamingVectorEnv"]
