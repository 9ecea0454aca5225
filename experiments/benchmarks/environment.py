"""Environment steps a second beside Gymnasium's Pendulum-v1, all through `gym.make`."""

import time

import gymnasium as gym
import numpy as np

import mpcsim  # noqa: F401

REAMING = np.array([0.0, 0.1], np.float32)


def single_steps_per_s(env, action, steps=5000):
    env.reset(seed=0)
    start = time.perf_counter()
    for _ in range(steps):
        if any(env.step(action)[2:4]):
            env.reset()
    return steps / (time.perf_counter() - start)


def vector_steps_per_s(envs, steps=50):
    envs.reset(seed=0)
    actions = np.tile(REAMING, (envs.num_envs, 1))
    start = time.perf_counter()
    for _ in range(steps):
        envs.step(actions)
    return steps * envs.num_envs / (time.perf_counter() - start)


def main():
    pendulum, single = gym.make("Pendulum-v1"), gym.make("mpcsim/Reaming-v0")
    vector = gym.make_vec("mpcsim/Reaming-v0", num_envs=1024)
    rows = {
        "Pendulum-v1": (lambda: single_steps_per_s(pendulum, np.zeros(1, np.float32)), None),
        "Reaming-v0": (lambda: single_steps_per_s(single, REAMING), 1),
        "Reaming-v0, 1,024 at once": (lambda: vector_steps_per_s(vector), 5),
    }
    rates = np.median([[measure() for measure, _ in rows.values()] for _ in range(9)], axis=0)
    print("| Environment | Steps/s | Against Pendulum | Target |\n|---|---|---|---|")
    for (name, (_, target)), rate in zip(rows.items(), rates, strict=True):
        print(f"| {name} | {rate:,.0f} | {rate / rates[0]:.1f}× | {f'{target}×' if target else ''} |")


if __name__ == "__main__":
    main()
