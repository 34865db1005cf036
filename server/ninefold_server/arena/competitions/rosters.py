"""How people get on a competition's roster, and choose their entry."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ninefold.rules import get_rules
from ninefold_server.arena.access import Caller, is_organiser, require_account, require_organiser
from ninefold_server.arena.competitions.catalogue import Catalogue
from ninefold_server.arena.competitions.competition import Competition
from ninefold_server.arena.holders import checked_request_id
from ninefold_server.arena.lobby import Lobby
from ninefold_server.arena.registry import Registry, hash_token, new_token
from ninefold_server.arena.settings import Limits
from ninefold_server.model.competition import (
    DETAILS_LIMIT,
    ENTRANT_LIMIT,
    GAME_LIMIT,
    Entrant,
    RosterRow,
    Terms,
)
from ninefold_server.model.errors import (
    InputError,
    LimitError,
    NameTakenError,
    NotAllowedError,
    StateError,
)
from ninefold_server.model.ownership import Account, Role, checked_person_name, name_key
from ninefold_server.pairing.formats.estimate import games_of_stages

_SECRET_REQUEST_ID = 16


class NewEntrant(NamedTuple):
    name: str
    token: str
    """Empty for an account that was there before."""


class Rosters:
    def __init__(
        self, catalogue: Catalogue, registry: Registry, lobby: Lobby, limits: Limits
    ) -> None:
        self._catalogue = catalogue
        self._registry = registry
        self._lobby = lobby
        self._limits = limits

    async def add(
        self, caller: Caller, name: str, rows: Sequence[RosterRow], request_id: str
    ) -> list[NewEntrant]:
        require_organiser(caller, "add to a roster")
        competition, request_id = self._catalogue.named(name), checked_request_id(request_id)
        rows = _checked_rows(rows)
        async with competition.changing, self._registry.changing:
            return await self._enrol(competition, rows, request_id)

    async def join(self, name: str, person: str, request_id: str) -> NewEntrant:
        competition, request_id = self._catalogue.named(name), checked_request_id(request_id)
        if not competition.terms.open_registration:
            raise StateError(_ask_the_organiser(competition))
        if 0 < len(request_id) < _SECRET_REQUEST_ID:
            raise InputError(f"request_id is {_SECRET_REQUEST_ID} random characters or more")
        # Set apart, so that no request of an organiser's can be repeated from here.
        request_id = request_id and f"joined {request_id}"
        rows = _checked_rows([RosterRow(person, {})])
        async with competition.changing, self._registry.changing:
            account = self._registry.accounts.get(name_key(person))
            if account and not _is_made_by(account, request_id):
                raise NameTakenError(
                    f"the name {rows[0].name} is taken; choose another. If that account is "
                    "yours, use its token with `ninefold competition enter`"
                )
            return (await self._enrol(competition, rows, request_id))[0]

    async def enter(self, caller: Caller, name: str, bot_name: str) -> Competition:
        account = require_account(caller, "enter a competition")
        competition, bot = self._catalogue.named(name), self._registry.bot(bot_name)
        if bot.account_id != account.id:
            raise NotAllowedError(f"{bot.name} is not yours; only its owner may enter a bot")
        if bot.retired:
            raise StateError(f"{bot.name} is retired; enter another bot")
        async with competition.changing:
            competition.require_open()
            if how := competition.exits.get(account.id):
                raise StateError(f"{account.name} was {how} from {competition.name}")
            entrant = competition.entrants.get(account.id)
            if entrant is None:
                if not competition.terms.open_registration:
                    raise NotAllowedError(_ask_the_organiser(competition))
                require_room(competition.terms, len(competition.entrants) + 1)
            entrant = replace(entrant or Entrant(account.id), chosen_bot_id=bot.id)
            rules = get_rules(competition.terms.rules)
            for connected in [each for each in self._lobby.connected(bot) if each.plays(rules)][:1]:
                version_id = self._registry.version_ids[connected.version].id
                entrant = replace(entrant, remote_version_id=version_id)
            await competition.save_entrants([entrant])
        return competition

    async def _enrol(
        self, competition: Competition, rows: Sequence[RosterRow], request_id: str
    ) -> list[NewEntrant]:
        competition.require_open()
        accounts = self._registry.accounts
        known = {row.name: accounts.get(name_key(row.name)) for row in rows}
        for account in known.values():
            if account and (account.retired or is_organiser(account)):
                whose = "a retired account" if account.retired else "an organiser"
                raise NameTakenError(f"{account.name} is {whose}; change that name in the roster")
        listed = {name for name, each in known.items() if each and each.id in competition.entrants}
        require_room(competition.terms, len(competition.entrants) + len(rows) - len(listed))
        if len(accounts) + list(known.values()).count(None) > self._limits.accounts:
            raise LimitError(
                f"the arena would pass {self._limits.accounts} accounts, which is limits.accounts"
            )

        tokens, issued = {}, []
        for name, account in known.items():
            if account is None or _is_made_by(account, request_id):
                tokens[name] = new_token()
                account = account or Account(
                    name=name, role=Role.ENTRANT, token_hash=None, request_id=request_id
                )
                issued.append(replace(account, token_hash=hash_token(tokens[name])))
        if issued:
            await self._registry.save(issued[0], along_with=issued[1:])

        entrants, new = [], []
        for row in rows:
            account = self._registry.account(row.name)
            entrant = competition.entrants.get(account.id, Entrant(account.id))
            entrants.append(replace(entrant, details=dict(row.details)))
            if row.name in tokens or row.name not in listed:
                new.append(NewEntrant(account.name, tokens.get(row.name, "")))
        await competition.save_entrants(entrants)
        return new


def require_room(terms: Terms, entrants: int) -> None:
    if entrants > ENTRANT_LIMIT:
        raise LimitError(f"a competition has at most {ENTRANT_LIMIT:,} entrants")
    if (games := games_of_stages(terms.stages, entrants)) > GAME_LIMIT:
        raise LimitError(
            f"with {entrants} entrants {terms.name} would have {games:,} games, and the limit is "
            f"{GAME_LIMIT:,}; choose a Swiss, or fewer pairs"
        )


def _checked_rows(rows: Sequence[RosterRow]) -> list[RosterRow]:
    if len(rows) > ENTRANT_LIMIT:
        raise LimitError(f"a competition has at most {ENTRANT_LIMIT:,} entrants")
    checked = [row._replace(name=checked_person_name(row.name)) for row in rows]
    counts = Counter(name_key(row.name) for row in checked)
    for row in checked:
        if counts[name_key(row.name)] > 1:
            raise InputError(f"the roster has {row.name} more than once; tell namesakes apart")
        if row.details_size > DETAILS_LIMIT:
            raise InputError(f"{row.name}'s details are over the limit of {DETAILS_LIMIT:,} bytes")
    return checked


def _is_made_by(account: Account, request_id: str) -> bool:
    return bool(request_id) and account.request_id == request_id


def _ask_the_organiser(competition: Competition) -> str:
    return f"{competition.name} takes only those on its roster; ask its organiser for a token"
