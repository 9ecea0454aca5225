"""A model predictive control simulator for raise boring."""
