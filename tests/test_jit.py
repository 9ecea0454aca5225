import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from mpcsim.learning.kalman import spread
print(spread(np.eye(2), np.array([3.0, 4.0])), sum(spread.stats.cache_hits.values()))
"""


def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path):
    def run():
        environment = os.environ | {"MPCSIM_CACHE": str(tmp_path)}
        return subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True).stdout

    assert run() == "25.0 0\n"
    for pattern in ("*.nbc", "*.nbi"):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(file.read_bytes()[:100])
        assert run() == "25.0 0\n"
    assert run() == "25.0 1\n"
