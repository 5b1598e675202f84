import sys

from tauforest.cli import main

sys.exit(main())
