"""The six languages on a real server."""

import itertools
import json
import signal
from contextlib import ExitStack

import pytest

from tests.support.arena import QUIET_LADDER, Server
from tests.support.clients import BUILD_TIMEOUT_S, LANGUAGES
from tests.support.command import ninefold, wait_until
from tests.support.scripted_arena import BotProcess

pytestmark = pytest.mark.timeout(BUILD_TIMEOUT_S)


def test_all_languages_play_one_ladder(starters, tmp_path):
    programs = {language: starters.built(language) / "bot" for language in LANGUAGES}
    with Server(tmp_path, QUIET_LADDER) as server, ExitStack() as stack:
        bots = [
            stack.enter_context(
                BotProcess([program], tmp_path, server.address, server.add_bot(name))
            )
            for name, program in programs.items()
        ]

        def each_has_met_several_others():
            assert all(bot.process.poll() is None for bot in bots)
            games = map(json.loads, server.run("export").stdout.splitlines())
            pairs = {frozenset((game["first"], game["second"])) for game in games}
            met = list(itertools.chain(*pairs))
            return all(met.count(name) >= 3 for name in programs)

        wait_until(each_has_met_several_others, timeout=120)
        for bot in bots:
            bot.signal(signal.SIGINT)
        assert [bot.wait() for bot in bots] == [0] * len(bots)
        export = tmp_path / "games.jsonl"
        export.write_text(server.run("export").stdout)

    games = [json.loads(line) for line in export.read_text().splitlines()]
    assert [game for game in games if game["reason"] != "rules"] == []
    verdicts = json.loads(ninefold("verify", export, "--json").stdout)
    assert [(v["ok"], v["result"]) for v in verdicts] == [(True, game["result"]) for game in games]
