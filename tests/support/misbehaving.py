"""A function for the sandbox's workers, which goes wrong as it is told to."""

import os
import re
import signal
import time


def behave(how):
    match how:
        case "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hang":
            re.match(r"(a+)+$", "a" * 99 + "b")  # holds the interpreter
        case "sleep":
            time.sleep(600)
        case "grow":
            bytearray(2**33)
        case "raise":
            raise KeyError("x")
        case "interrupt":
            os.kill(os.getpid(), signal.SIGINT)
    return os.getpid()
