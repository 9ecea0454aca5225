"""One library job of `everything.py`, ours or a peer's: `python everything_jobs.py JOB WHO SIZE` prints its seconds.

Each job returns the work to time. Imports, building and a warm-up come before the clock starts.
"""

import sys
import time
from functools import partial

import numpy as np


def stepping(who, steps, count=None):
    import gymnasium as gym

    import mpcsim  # noqa: F401

    make = gym.make if count is None else partial(gym.make_vec, num_envs=count)
    env = make("mpcsim/Reaming-v0", scenario="hole.toml") if who == "mpcsim" else make(who)
    action = np.zeros(env.action_space.shape, np.float32)
    env.reset(seed=0)
    env.step(action)

    def work():
        for _ in range(steps):
            ended = env.step(action)[2:4]
            if count is None and any(ended):
                env.reset()

    return work


def closed_loop(who, steps, acados=None):
    """The same loop, with a peer's solver in place of ours."""
    from mpc_driver import Driver
    from mpc_peer import hand_over

    driver = Driver("hole.toml", compile=who == "compiled")
    if who == "do-mpc":
        import mpc_do_mpc

        hand_over(driver, mpc_do_mpc.DoMpc)
    elif who == "acados":
        import tempfile
        from pathlib import Path

        import mpc_acados

        mpc_acados.load(Path(acados))
        with tempfile.TemporaryDirectory() as folder:
            hand_over(driver, mpc_acados.Acados, folder, 5)
    driver.drive(200)
    return partial(driver.drive, steps)


def new_model(who, name):
    if who == "hpelm":
        import hpelm

        model = hpelm.ELM(8, 1)
        model.add_neurons(100, "tanh")
        model.fit = lambda X, y: model.train(X, y.astype(float), "r")
        return model
    if who == "PyRCN":
        from pyrcn.extreme_learning_machine import ELMRegressor

        return ELMRegressor(hidden_layer_size=50, input_activation="tanh")
    if who == "KernelRidge":
        from sklearn.kernel_ridge import KernelRidge

        return KernelRidge(kernel="rbf")
    if who == "SVC":
        from sklearn.svm import SVC

        return SVC()
    import mpcsim.learning

    return getattr(mpcsim.learning, name)()


def estimator(who, rows, name):
    X = np.random.default_rng(0).normal(size=(rows, 8))
    y = np.sin(X[:, 0] * X[:, 1]) + X[:, 2]
    y = y > 0 if "Classifier" in name else y

    def work(rows=rows):
        model = new_model(who, name)
        if "Online" in name:
            for row in range(rows):
                model.partial_fit(X[row : row + 1], y[row : row + 1])
        else:
            model.fit(X[:rows], y[:rows])
        model.predict(X[:rows])

    work(4100)  # past the size up to which the kernel models are exact
    return work


if __name__ == "__main__":
    job, who, size, *more = sys.argv[1:]
    jobs = {"single": stepping, "vector": lambda who, count: stepping(who, 100, count), "loop": closed_loop}
    work = jobs.get(job, partial(estimator, name=job))(who, int(size), *more)
    start = time.perf_counter()
    work()
    print(time.perf_counter() - start)
