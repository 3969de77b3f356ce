"""Runs a command on a pseudo-terminal, passing stdin and stdout through."""

import os
import pty
import sys

sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))
