"""`python -m sweeps.run SPEC`, the same as `semnmt run SPEC`."""

import sys

from sweeps.cli import main

if __name__ == "__main__":
    sys.exit(main(["run", *sys.argv[1:]]))
