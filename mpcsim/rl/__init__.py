"""Reinforcement learning, and where it meets MPC. Only `adapter`, `learners` and `export` import torch."""
