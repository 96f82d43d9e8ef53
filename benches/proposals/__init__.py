"""A package only so that mypy can tell its measure.py from the one in scale/."""
