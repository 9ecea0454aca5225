"""The closed loop, saved runs, studies, statistics, tuning and RL training."""
