import json
import signal
import subprocess
import sys
import time

import pytest

import mpcsim
from mpcsim.cli import main
from mpcsim.settings import presets

SHORT = ["granite", "--set", "geology.0.to_m=2", "--supervisor", "ideal"]


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["mpcsim", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return call


def test_the_default_run_meets_a_fault_and_a_cutter_change_that_the_monitors_call(cli, tmp_path):
    code, out, _ = cli("run")
    assert (code, "Reamed all 200 m" in out) == (0, True)
    run = mpcsim.load_run(tmp_path / "runs" / "layered-elm-mpc-0")
    assert "KELM" in run.events.filter(event="fault")["reason"][0]
    assert "KSVM" in run.events.filter(event="cutter change")["reason"][0]
    assert (tmp_path / "runs" / "layered-elm-mpc-0" / "run.png").read_bytes()[:4] == b"\x89PNG"


def test_json_is_the_summary_and_settings_reach_their_owners(cli, tmp_path):
    code, out, _ = cli("run", *SHORT, "--set", "controller.horizon=3", "--set", "rig.motors=3", "--json", "--out", "a")
    run = mpcsim.load_run(tmp_path / "a")
    assert (code, json.loads(out)) == (0, run.summary)
    assert (run.controller.options["horizon"], run.scenario.rig.motors) == (3, 3)


def test_a_second_run_takes_a_new_folder_and_a_named_one_is_kept(cli, tmp_path):
    cli("run", *SHORT, "--controller", "pi"), cli("run", *SHORT, "--controller", "pi")
    assert sorted(each.name for each in (tmp_path / "runs").iterdir()) == ["granite-pi-0", "granite-pi-0-2"]
    code, _, err = cli("run", *SHORT, "--out", "runs/granite-pi-0")
    assert (code, "--force" in err) == (2, True)


def test_a_geology_table_says_what_was_filled_in(cli, tmp_path):
    (tmp_path / "hole.csv").write_text("Top;Base;Lithology;UCS (MPa)\n0;1,5;Granite;150\n")
    maps = ["--map", "from_m=Top", "--map", "to_m=Base", "--map", "rock=Lithology"]
    code, out, err = cli("run", "--geology", "hole.csv", *maps, "--supervisor", "none", "--controller", "pi")
    assert (code, "Reamed all 1.5 m" in out) == (0, True)
    assert "bts_mpa, e_gpa, shore, rqd, cai of 1 layer came from the presets for granite" in err


def test_an_unfinished_raise_is_saved_says_why_and_fails(cli, tmp_path):
    code, out, _ = cli("run", *SHORT, "--controller", "constant", "--set", "controller.force_kn=0", "--out", "a")
    assert (code, "too low to cut" in out, (tmp_path / "a" / "run.png").exists()) == (3, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "layerd"], "Did you mean 'layered'"),
        (["run", "--controller", "elm"], "Unknown controller 'elm'"),
        (["run", "--supervisor", "lerned"], "Did you mean 'learned'"),
        (["run", "--set", "rig.torque=3"], "unknown key 'rig.torque'"),
        (["run", "--set", "supervisor.window=3"], "Did you mean 'windows'"),
        (["run", "--set", "horizon"], "KEY=VALUE"),
        (["run", "--geology", "missing.csv"], "missing.csv"),
        (["show", "granit"], "Did you mean 'granite'"),
        (["tune", "--range", "speed_rpm=3"], "KEY=LOW:HIGH"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, message):
    code, out, err = cli(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("full", [[], ["--full"]])
def test_what_is_listed_can_be_shown_copied_and_loaded(cli, tmp_path, full):
    listing = cli("list")[1]
    for kind, load in (("scenario", mpcsim.load_scenario), ("controller", mpcsim.make_controller)):
        for name in presets(kind):
            assert f"  {name} " in listing
            (tmp_path / f"{name}.toml").write_text(cli("show", name, *full)[1], encoding="utf-8")
            assert type(load(tmp_path / f"{name}.toml")) is type(load(name))
    assert mpcsim.load_scenario(tmp_path / "granite.toml") == mpcsim.load_scenario("granite")


def test_ctrl_c_saves_what_was_simulated(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import pathlib, time\n"
        "class Slow:\n"
        "    def __init__(self, scenario): pass\n"
        "    def reset(self, seed): pass\n"
        "    def act(self, observation, info):\n"
        "        pathlib.Path('begun').touch(); time.sleep(0.05); return [0, 0]\n"
    )
    command = [
        sys.executable,
        "-m",
        "mpcsim",
        "run",
        "--controller",
        "slow.py:Slow",
        "--supervisor",
        "none",
        "--out",
        "a",
    ]
    process = subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while not (tmp_path / "begun").exists() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate()[1]
    run = mpcsim.load_run(tmp_path / "a")
    assert (process.returncode, run.summary["ending"]) == (130, "interrupted")
    assert len(run.trace) == run.summary["steps"] > 0


def test_the_example_controller_can_be_printed_and_used(cli, tmp_path):
    (tmp_path / "mine.py").write_text(cli("show", "example")[1], encoding="utf-8")
    assert cli("run", *SHORT, "--controller", "mine.py:TorqueFollower")[0] == 0


@pytest.mark.parametrize(
    "command",
    [
        ["run", "--geology", "hole.csv", "--map", "map.toml"],
        ["plan", "--geology", "hole.csv", "--map", "map.toml"],
        ["tune", "--geology", "hole.csv", "--map", "map.toml"],
        ["train", "ppo", "--geology", "hole.csv", "--map", "map.toml"],
        ["calibrate", "log.csv", "--geology", "hole.csv", "--geology-map", "map.toml"],
        ["monitor", "log.csv", "--geology", "hole.csv", "--geology-map", "map.toml"],
        ["run", "site/rig.toml"],
        ["study", "site/study.toml"],
    ],
    ids=" ".join,
)
def test_a_borehole_table_can_be_mapped_wherever_one_is_taken(cli, tmp_path, command):
    """The table has a gap, which shows only once its depths have been found and read as feet."""
    (tmp_path / "site").mkdir()
    (tmp_path / "hole.csv").write_text("von,bis,rock\n0,10,granite\n20,30,shale\n")
    (tmp_path / "map.toml").write_text('from = "von:ft"\nto = "bis:ft"')
    table = 'geology = "../hole.csv"', 'geology_map = ["../map.toml"]'
    (tmp_path / "site" / "rig.toml").write_text("\n".join(table))
    entry = f'{{ use = "granite", {", ".join(table)} }}'
    (tmp_path / "site" / "study.toml").write_text(f'scenarios = [{entry}]\ncontrollers = ["pi"]\nseeds = 1')
    code, _, errors = cli(*command)
    assert (code, "Set its from_m to 3.048" in errors) == (2, True)
