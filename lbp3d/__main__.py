"""`python -m lbp3d`."""

from importlib import import_module

if __name__ == "__main__":
    import_module("lbp3d.cli.main").main(prog_name="lbp3d")
