"""Kills a worker's process group, and so any trainer in it, once the worker or its owner has died.

A script in a process of its own, since a thread would die with the worker. Its argument is the
worker's process, and only the owner holds the other end of its standard input.
"""

import os
import select
import signal
import sys

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Slurm sends these to all of a job's processes
    signal.signal(signal.SIGUSR2, signal.SIG_IGN)
    while os.getppid() == int(sys.argv[1]) and not select.select([sys.stdin], [], [], 0.1)[0]:
        pass
    os.killpg(int(sys.argv[1]), signal.SIGKILL)
