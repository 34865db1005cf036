"""Admits remote bots: the Host of the arena's Play service."""

import asyncio
import logging
import time
from collections import defaultdict

from ninefold_server.arena.access import Access, require_bot
from ninefold_server.arena.contenders import RemoteContender
from ninefold_server.arena.ladders import Ladders
from ninefold_server.arena.matchmaker import Matchmaker
from ninefold_server.arena.registry import Registry
from ninefold_server.arena.settings import Settings
from ninefold_server.model.allowance import Allowance
from ninefold_server.model.errors import LimitError, ReplacedError, TokenError, UnavailableError
from ninefold_server.model.game import Kind, Version
from ninefold_server.model.hello import Hello
from ninefold_server.model.ownership import Bot
from ninefold_server.players.grpc.instance import Instance

REMEMBERED_S = 60.0
"""How long an instance with no stream and no game can still resume and hear its last results."""
_TOKEN_LOST = "the bot's token was rotated or revoked; ask its owner for the new one"
_STOPPING = "the server is stopping; reconnect when it is back"

_log = logging.getLogger(__name__)


class Lobby:
    def __init__(
        self,
        access: Access,
        registry: Registry,
        ladders: Ladders,
        matchmaker: Matchmaker,
        settings: Settings,
    ) -> None:
        self._access = access
        self._registry = registry
        self._ladders = ladders
        self._matchmaker = matchmaker
        self._settings = settings
        self._is_closed = False
        # By the bot's id, then by instance id.
        self._instances: defaultdict[int, dict[str, RemoteContender]] = defaultdict(dict)
        self._expiries: dict[Instance, asyncio.TimerHandle] = {}
        hourly = settings.limits.new_versions_per_hour
        self._new_versions: defaultdict[int, Allowance] = defaultdict(
            lambda: Allowance(hourly, hourly / 3600)
        )
        registry.bot_listeners.append(self._end_streams)

    def bot_for(self, token: str | None, address: str) -> str:
        return require_bot(self._access.identify(token, address)).name

    async def admit(self, token: str, hello: Hello) -> Instance:
        bot = self._holder(token)
        ladders = self._ladders.for_hello(hello)
        version = Version(bot.name, hello.version, Kind.REMOTE)
        if version not in self._registry.version_ids:
            # A stream that is cut now must not leave the version stored but not known.
            await asyncio.shield(self._add_version(bot, version))
            self._holder(token)
        instances = self._instances[bot.id]
        if known := instances.get(hello.instance_id):
            if known.instance.hello == hello:
                return known.instance
            known.instance.dismiss(
                ReplacedError("a stream with this instance id and another hello took over")
            )
        granted = sum(each.instance.games_at_once for each in self.connected(bot))
        room = self._settings.limits.games_per_bot - granted
        instance = Instance(
            version,
            hello,
            games_at_once=max(1, min(hello.games_at_once, room)),
            heartbeat_ms=self._settings.heartbeat,
            ladders=[ladder.name for ladder in ladders],
        )
        instances[hello.instance_id] = contender = RemoteContender(instance, ladders)
        instance.on_change = lambda: self._changed(bot, contender)
        _log.info("%s (%s) joins %s", bot.name, version.label, ", ".join(instance.ladders))
        return instance

    def connected(self, bot: Bot) -> list[RemoteContender]:
        """The newest version first."""
        found = (each for each in self._instances.get(bot.id, {}).values() if each.instance.stream)
        return sorted(found, key=lambda each: -self._registry.version_ids[each.version].id)

    def close(self) -> None:
        self._is_closed = True
        for instances in self._instances.values():
            for each in instances.values():
                each.instance.dismiss(UnavailableError(_STOPPING))

    def _holder(self, token: str) -> Bot:
        if self._is_closed:
            raise UnavailableError(_STOPPING)
        holder = self._registry.holder_of(token)
        if not isinstance(holder, Bot):
            raise TokenError(_TOKEN_LOST)
        return holder

    async def _add_version(self, bot: Bot, version: Version) -> None:
        async with self._registry.changing:
            if version in self._registry.version_ids:
                return
            if not self._new_versions[bot.id].take(time.monotonic()):
                raise LimitError(
                    f"{bot.name} has added over {self._settings.limits.new_versions_per_hour} "
                    "versions in an hour; change the label only when the bot changes"
                )
            await self._registry.add_version(version)

    def _changed(self, bot: Bot, contender: RemoteContender) -> None:
        instance = contender.instance
        if expiry := self._expiries.pop(instance, None):
            expiry.cancel()
        if instance.stream:
            self._matchmaker.offer(contender)
            return
        self._matchmaker.withdraw(contender)
        if not instance.games:
            loop = asyncio.get_running_loop()
            self._expiries[instance] = loop.call_later(REMEMBERED_S, self._forget, bot, instance)

    def _forget(self, bot: Bot, instance: Instance) -> None:
        del self._expiries[instance]
        instances = self._instances[bot.id]
        known = instances.get(instance.hello.instance_id)
        if known and known.instance is instance:
            del instances[instance.hello.instance_id]

    def _end_streams(self, before: Bot, bot: Bot) -> None:
        if bot.token_hash != before.token_hash:
            for each in self.connected(bot):
                each.instance.disconnect(TokenError(_TOKEN_LOST))
