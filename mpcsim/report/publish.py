"""From a study to its report, and from a saved folder to its report again."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mpcsim.errors import InputError
from mpcsim.report.page import check_formats
from mpcsim.report.run_page import write_run_report
from mpcsim.report.study_page import write_study_report
from mpcsim.study import results, run_folder
from mpcsim.study.design import StudyLike, load_design
from mpcsim.study.engine import Engine
from mpcsim.study.results import StudyResults
from mpcsim.study.runner import Runner
from mpcsim.study.standings import standings


def run_study(
    study: StudyLike,
    out: str | Path,
    workers: int | None = None,
    cluster: str | None = None,
    *,
    quick: bool = False,
    overwrite: bool = False,
    progress: Callable[[int], object] | None = None,
) -> StudyResults:
    """Run a study from its name, its TOML file or a dictionary with the same keys, and write its report in `out`.

    Runs that `out` already holds are not repeated. `progress` is called with the number of runs done in this call.
    """
    design = load_design(study, quick)
    with Engine(workers, cluster) as engine:
        runner = Runner(design, Path(out), overwrite)
        runner.run(engine, progress)
    gathered = runner.gather()
    write_study_report(gathered, standings(gathered), Path(out))
    return gathered


def write_report(folder: str | Path, formats: Sequence[str] = ()) -> Path:
    """Draw a saved run or study again, and return the page's path. Figures come as PNG, and in `formats` too."""
    folder = Path(folder)
    check_formats(formats)
    if (folder / run_folder.INDEX).is_file():
        write_run_report(run_folder.load_run(folder), folder, formats)
    elif (folder / results.INDEX).is_file() or (folder / results.STORE).is_dir():
        saved = results.load_study(folder)
        write_study_report(saved, standings(saved), folder, formats)
    else:
        raise InputError(f"{folder} holds no saved run or study. Name a folder that `mpcsim run` or `study` wrote.")
    return folder / "report.html"
