"""Tune `constant`, `pi` and `odometer` for each shipped scenario, and write the settings into their files."""

import argparse
import tomllib

import tomli_w

import mpcsim
from mpcsim.settings import locate, presets

# Rival: what it is, the controller and supervisor it is tuned with, trials and seeds.
RIVALS = {
    "constant": ("controller", "constant", "ideal", 25, 10),
    "pi": ("controller", "pi", "ideal", 40, 10),
    "odometer": ("supervisor", "elm-mpc", "odometer", 30, 20),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rivals", nargs="+", default=list(RIVALS), choices=RIVALS)
    parser.add_argument("--scenarios", nargs="+", default=list(presets("scenario")))
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    for rival in arguments.rivals:
        kind, controller, supervisor, trials, seeds = RIVALS[rival]
        # A short horizon wears cutters as the default one does, in less time.
        quick = {"horizon": 2} if controller == "elm-mpc" else {}
        for scenario in arguments.scenarios:
            tuned = mpcsim.tune(
                scenario,
                controller,
                supervisor,
                trials=trials,
                seeds=seeds,
                workers=arguments.workers,
                controller_settings=quick,
            )
            print(
                f"{rival} on {scenario}: {tuned.first_cost_per_m:.1f} to {tuned.cost_per_m:.1f}",
                tuned.settings,
                flush=True,
            )
            path = locate(kind, rival)
            data = tomllib.loads(path.read_text(encoding="utf-8"))
            data.setdefault("scenarios", {})[scenario] = tuned.settings
            path.write_text(tomli_w.dumps(data), encoding="utf-8")


if __name__ == "__main__":
    main()
