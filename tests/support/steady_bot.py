"""SDK bots in processes of their own, which note every result that they are told."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

_SOURCE = """
import random, sys, time, ninefold

def bot(turn):
    time.sleep(float(sys.argv[2]))
    return random.choice(turn.legal_moves)

ninefold.run(bot, sys.argv[4], games_at_once=int(sys.argv[1]), ladders=sys.argv[3])
"""


class SteadyBot:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def told(self):
        """The ids of the games whose end it has heard."""
        return set(re.findall(r"game ([0-9a-f]{16}): (?:won|lost|drew|void)", self.log.read_text()))

    def drain(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)


@contextmanager
def steady_bot(server, name, games_at_once=1, think_s=0.0, ladder="uttt", rules="uttt"):
    log = server.log.with_name(f"{name}.log")
    command = [sys.executable, "-c", _SOURCE, str(games_at_once), str(think_s), ladder, rules]
    environment = server.environment(server.add_bot(name))
    with log.open("w") as file, subprocess.Popen(command, env=environment, stderr=file) as process:
        try:
            yield SteadyBot(process, log)
        finally:
            process.kill()
