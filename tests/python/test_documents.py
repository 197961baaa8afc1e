import re
import subprocess
import sys
from pathlib import Path

import matplotlib.image

ROOT = Path(__file__).parents[2]


def test_the_tutorial_runs(script):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert "Matching: 77 of 77" in script("\n".join(blocks))


def test_the_example_draws(tmp_path):
    picture = tmp_path / "matching.png"
    subprocess.run([sys.executable, ROOT / "examples/plot_matching.py", picture], check=True)
    assert matplotlib.image.imread(picture).std() > 0.01
