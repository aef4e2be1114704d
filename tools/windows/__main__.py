"""`python -m tools.windows`, from the repository's root."""

from pathlib import Path

from tools.windows import bundle, conda, wheel

WORK, OUT = Path("build/windows"), Path("dist")

OUT.mkdir(exist_ok=True)
python = conda.python_for("win-64", WORK)
built = wheel.build(python, WORK, OUT)
for path in (built, bundle.build(built, python, WORK, OUT)):
    print(f"{OUT / path.name}: {path.stat().st_size / 1e6:.1f} MB")
