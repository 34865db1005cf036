"""Takes uploads, within each account's rate and quota."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace

from ninefold.rules import RULES, UnknownRulesError, get_rules
from ninefold_server.arena.access import Caller, is_organiser, require_account
from ninefold_server.arena.bots import Bots
from ninefold_server.arena.hosting.intake import Source, Upload, read_upload
from ninefold_server.arena.hosting.premises import Premises
from ninefold_server.arena.hosting.shelf import Shelf
from ninefold_server.arena.registry import Registry
from ninefold_server.model.allowance import Allowance
from ninefold_server.model.errors import InputError, LimitError, StateError, UnavailableError
from ninefold_server.model.game import Kind, Version, new_id
from ninefold_server.model.ownership import Account, Bot
from ninefold_server.model.submission import Status, Submission
from ninefold_server.sandbox.workers import Workers
from ninefold_server.storage.folder import write_private
from ninefold_server.storage.ownership import now_ms

UPLOADS_AT_ONCE = 8
"""Each is held in memory; the others wait."""
UPLOAD_WAIT_S = 300
_ENTRANT_UPLOADS_AT_ONCE = 2
_LABEL_LENGTH = 12


class Uploads:
    def __init__(
        self, premises: Premises, shelf: Shelf, registry: Registry, bots: Bots, unpacker: Workers
    ) -> None:
        self._premises = premises
        self._shelf = shelf
        self._registry = registry
        self._bots = bots
        self._unpacker = unpacker
        self._room = asyncio.Semaphore(UPLOADS_AT_ONCE)
        self._under_way: Counter[int] = Counter()
        hourly = premises.settings.uploads_per_hour
        self._rates: defaultdict[int, Allowance] = defaultdict(
            lambda: Allowance(hourly, hourly / 3600)
        )

    async def submit(
        self, caller: Caller, upload: Upload, size: int, pieces: AsyncIterator[bytes]
    ) -> Submission:
        """Whatever can be refused before the bytes arrive, is."""
        account = require_account(caller, "submit a bot")
        self._bot_for(account, upload.bot)
        self._premises.require_open()
        upload = replace(upload, rules=_rule_ids(upload.rules))
        self._premises.settings.uploads.check_upload(upload.file_name[:200], size)
        if not is_organiser(account):
            self._check_rate(account)
        self._under_way[account.id] += 1
        try:
            async with self._room:
                data = await _receive(size, pieces)
                source = await self._unpacker.run(
                    read_upload, upload, data, self._premises.settings
                )
                async with self._registry.changing:
                    return await self._store(account, upload, source)
        except (BrokenProcessPool, OSError) as error:
            raise UnavailableError(f"the arena could not keep the upload: {error}") from None
        finally:
            self._under_way[account.id] -= 1

    def _bot_for(self, account: Account, name: str) -> Bot:
        """The caller's bot of that name, or a new one that is not stored yet."""
        bot = self._bots.own_or_new(account, name, "submit a version of a bot")
        if bot.retired:
            raise StateError(f"{bot.name} is retired; submit under another name")
        return bot

    def _check_rate(self, account: Account) -> None:
        if self._under_way[account.id] >= _ENTRANT_UPLOADS_AT_ONCE:
            raise LimitError(f"{account.name} has other uploads under way; let them finish")
        if not self._rates[account.id].take(time.monotonic()):
            raise LimitError(
                f"{account.name} has made {self._premises.settings.uploads_per_hour} uploads in an "
                "hour, which is hosting.uploads_per_hour; try with `ninefold match --sandbox`"
            )

    async def _store(self, account: Account, upload: Upload, source: Source) -> Submission:
        bot, recipe = self._bot_for(account, upload.bot), source.recipe
        earlier = self._shelf.of(bot.name)
        # A bot keeps its rule sets from one upload to the next.
        ready = self._shelf.ready_of(bot.name)[:1]
        inherited = (each.asked_rules for each in ready if each.dialect is recipe.dialect)
        rules = upload.rules or next(inherited, ())
        chosen_at = max([now_ms(), *(each.chosen_at + 1 for each in earlier[:1])])
        for same in earlier:
            if same.digest == source.digest and rules in (same.asked_rules, same.rules or None):
                is_ready = same.status is Status.READY and self._premises.has_build(same)
                status = Status.READY if is_ready else Status.PENDING
                return await self._shelf.save(
                    replace(same, chosen_at=chosen_at, status=status, problem="")
                )
        self._check_quota(bot, source)
        await asyncio.to_thread(
            write_private, self._premises.source_path(source.digest), source.archive
        )
        if not bot.id:
            await self._registry.save(bot)
        submission = Submission(
            id=new_id(),
            version=Version(bot.name, source.digest[:_LABEL_LENGTH], Kind.HOSTED),
            digest=source.digest,
            language=recipe.language,
            entry=recipe.entry,
            dialect=recipe.dialect,
            asked_rules=rules,
            chosen_at=chosen_at,
            source_bytes=len(source.archive),
        )
        return await self._shelf.save(submission)

    def _check_quota(self, bot: Bot, source: Source) -> None:
        owner = next(a for a in self._registry.accounts.values() if a.id == bot.account_id)
        owned = (each for own in self._registry.bots_of(owner) for each in self._shelf.of(own.name))
        sizes = {each.digest: each.source_bytes + each.build_bytes for each in owned}
        sizes.setdefault(source.digest, len(source.archive))
        quota_mb = self._premises.settings.storage_mb_per_account
        used_mb = sum(sizes.values()) / 2**20
        if not is_organiser(owner) and used_mb > quota_mb:
            raise LimitError(
                f"{owner.name}'s sources and builds would take {used_mb:,.1f} MB, over the "
                f"{quota_mb} MB of hosting.storage_mb_per_account; ask an organiser to raise it"
            )


async def _receive(size: int, pieces: AsyncIterator[bytes]) -> bytes:
    data = bytearray()
    try:
        async with asyncio.timeout(UPLOAD_WAIT_S):
            async for piece in pieces:
                data += piece
                if len(data) > size:
                    break
    except TimeoutError:
        raise LimitError(f"the upload took over {UPLOAD_WAIT_S} s") from None
    if len(data) != size:
        raise InputError(f"upload.size is {size:,}, but {len(data):,} bytes came; send it again")
    return bytes(data)


def _rule_ids(asked: tuple[str, ...]) -> tuple[str, ...]:
    try:
        wanted = {get_rules(each).id for each in asked}
    except UnknownRulesError as error:
        raise InputError(str(error)) from None
    return tuple(each for each in RULES if each in wanted)
