"""`python -m symgeom` is the command."""

from symgeom.cli import main

if __name__ == "__main__":
    main(prog_name="symgeom")
