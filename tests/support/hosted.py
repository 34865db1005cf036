"""Small bots to submit to a real server."""

import asyncio
from functools import cache

from ninefold.v1 import submission_service_pb2
from tests.support.sandbox import open_sandbox

CHATTY_BOT = """\
import random, sys
while True:
    input()
    moves = [input() for _ in range(int(input()))]
    print("thinking about", len(moves), "moves", file=sys.stderr)
    print(random.choice(moves), flush=True)
"""


@cache
def require_sandbox():
    """Skips the test, with the reason, on a machine that cannot host."""

    async def probe():
        async with open_sandbox():
            pass

    asyncio.run(probe())


def is_built(client, submission):
    """Waits until it is ready or has failed."""
    *_, last = client.watch_submission(submission.id)
    return last.submission.status == submission_service_pb2.SUBMISSION_STATUS_READY
