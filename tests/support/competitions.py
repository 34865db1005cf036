"""Competitions on a real server."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

from ninefold.v1 import competition_service_pb2 as pb
from tests.support.command import wait_until

# No ladder plays tic-tac-toe here, so that bots play only their competition.
NO_LADDER = '[[ladder]]\nrules = "gomoku-15"\nhouse = []\n'

_FIRST_MOVE_BOT = """
import sys, time, ninefold

def bot(turn):
    time.sleep(float(sys.argv[1]))
    return turn.legal_moves[0]

ninefold.run(bot, sys.argv[2])
"""


def open_cup(client, name, people, lines=""):
    """A tic-tac-toe competition. Returns each person's token."""
    client.create_competition(f'name = "{name}"\nrules = "tictactoe"\nclock = "30s"\n{lines}')
    added = client.add_entrants(name, {person: {} for person in people})
    return {entrant.name: entrant.token for entrant in added}


@contextmanager
def remote_entrants(server, tokens, think_s=0.0, rules="tictactoe"):
    """A process for each account's token."""
    with ExitStack() as stack:
        for token in tokens:
            command = [sys.executable, "-c", _FIRST_MOVE_BOT, str(think_s), rules]
            process = subprocess.Popen(
                command, env=server.environment(token), stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)
        yield


def wait_for(client, name, condition):
    """The competition, once the condition holds for it."""
    return wait_until(lambda: (now := client.get_competition(name)) and condition(now) and now, 120)


def is_finished(competition):
    return competition.phase == pb.COMPETITION_PHASE_FINISHED


def is_paused(competition):
    return competition.phase == pb.COMPETITION_PHASE_PAUSED


def actions(client, name):
    events = client.list_competition_events(name)
    return [pb.CompetitionAction.Name(event.action).split("_")[-1].lower() for event in events]
