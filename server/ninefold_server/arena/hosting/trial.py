"""A new version's trial: hidden, unrated games against house:random, in each seat and rule set."""

from collections.abc import Callable
from dataclasses import replace

from ninefold.rules import Result, Rules, Seat, get_rules
from ninefold_server.arena.competitions.door import Door
from ninefold_server.arena.floor import Floor, Outcome
from ninefold_server.arena.hosting.premises import Premises
from ninefold_server.arena.house import House
from ninefold_server.arena.ladders import Ladders
from ninefold_server.arena.pairs import ATTEMPTS
from ninefold_server.arena.venue import Venue
from ninefold_server.cluster.jobs import Examine, Play
from ninefold_server.model.bot_spec import Dialect
from ninefold_server.model.clock import Clock, default_clock_name, parse_clock
from ninefold_server.model.competition import Terms
from ninefold_server.model.errors import NinefoldError, UnavailableError
from ninefold_server.model.game import GameRecord, GameSetup, Kind, Purpose
from ninefold_server.model.submission import Submission
from ninefold_server.players.local_bot import BotProfile


class Trials:
    def __init__(
        self, premises: Premises, floor: Floor, ladders: Ladders, house: House, door: Door
    ) -> None:
        self._door = door
        self._premises = premises
        self._floor = floor
        self._ladders = [ladder for ladder in ladders if Kind.HOSTED in ladder.admits]
        self._sparring = house.by_name["house:random"]

    async def run(self, submission: Submission, say: Callable[[str], None]) -> Submission:
        """With what the trial showed. Raises a NinefoldError that explains a failure."""
        entered = self._door.terms_for_upload(submission.version.bot)
        bot = await self._examine(submission)
        wanted = [get_rules(each) for each in submission.asked_rules] or self._default(bot, entered)
        if submission.dialect is not Dialect.GRPC:
            wanted = wanted[: len(submission.asked_rules) or 1]
        for rules in wanted:
            bot.check_rules(rules)
        self._require_a_place(submission, entered)
        for rules in wanted:
            say(f"Trial games of {rules.id} against house:random, {self._clock(submission, rules)}")
            for seat in Seat:
                record = await self._play(submission, rules, seat)
                if record.reason.is_forfeit:
                    raise NinefoldError(
                        f"it lost its trial game {record.setup.id} by {record.reason}.\n"
                        + record.explanation
                    )
            names = [ladder.name for ladder in self._ladders if ladder.rules is rules]
            where = f"It plays on {', '.join(names)}" if names else "No ladder here takes it"
            say(f"Played both seats with no forfeit. {where}.")
            for terms in entered:
                if terms.rules == rules.id:
                    say(f"`ninefold competition entrants {terms.name}` shows what is entered.")
        rule_ids = tuple(rules.id for rules in wanted)
        return replace(submission, rules=rule_ids, takes_openings=bot.takes_openings)

    def _require_a_place(self, submission: Submission, entered: list[Terms]) -> None:
        """Or a slip in --rules would take a bot off its ladder without a word."""
        places = [terms.rules for terms in entered] + [each.rules.id for each in self._ladders]
        if submission.asked_rules and set(submission.asked_rules).isdisjoint(places):
            raise NinefoldError(
                f"no ladder or competition here takes it under {', '.join(submission.asked_rules)}"
                f"; hosted bots can play {', '.join(dict.fromkeys(places)) or 'nothing'}"
            )

    def _default(self, bot: BotProfile, entered: list[Terms]) -> list[Rules]:
        """Its rule sets that its competitions play; else those with a ladder; else its first."""
        if wanted := dict.fromkeys(terms.rules for terms in entered if terms.rules in bot.rules):
            return [get_rules(each) for each in wanted]
        offered = {ladder.rules.id for ladder in self._ladders}
        return [get_rules(each) for each in [r for r in bot.rules if r in offered] or bot.rules[:1]]

    def _clock(self, submission: Submission, rules: Rules) -> Clock:
        entered = self._door.terms_for_upload(submission.version.bot)
        clocks = [terms.clock for terms in entered if terms.rules == rules.id]
        clocks += [ladder.clock for ladder in self._ladders if ladder.rules is rules]
        return next(iter(clocks), parse_clock(default_clock_name(rules.id)))

    def _setup(self, submission: Submission, rules: Rules, seat: Seat, attempt: int) -> GameSetup:
        own, other = submission.version, self._sparring.version
        versions = (other, own) if seat else (own, other)
        setup = GameSetup(rules, self._clock(submission, rules), versions, Purpose.TRIAL)
        return replace(setup, attempt=attempt, place="server", hidden=True)

    async def _examine(self, submission: Submission) -> BotProfile:
        """Only the running program can tell what it plays."""
        if outpost := self._premises.outpost:
            return await outpost.cluster.examine(Examine(self._premises.for_worker(submission)))
        # Any game's venue gives it a core.
        async with Venue(self._setup(submission, get_rules("uttt"), Seat.FIRST, 1), 0) as venue:
            return await self._premises.start(submission, venue, private_log=False)

    async def _play(self, submission: Submission, rules: Rules, seat: Seat) -> GameRecord:
        cause = "the server was stopping"
        for attempt in range(1, ATTEMPTS + 1):
            await self._floor.recorder.until_storing()
            setup = self._setup(submission, rules, seat, attempt)
            if outcome := await self._attempt(submission, setup, seat):
                if outcome.record.result is not Result.VOID:
                    return outcome.record
                cause = outcome.record.explanation
        raise UnavailableError(cause)

    async def _attempt(
        self, submission: Submission, setup: GameSetup, seat: Seat
    ) -> Outcome | None:
        """The game is hidden, so its explanation may show the bot's stderr."""
        if outpost := self._premises.outpost:
            own, other = self._premises.for_worker(submission), self._sparring.for_worker(setup)
            seated = (other, own) if seat else (own, other)
            job = Play(setup, seated, private_log=False, must_start=True)
            return await outpost.play(self._floor, job)
        async with Venue(setup, 0) as venue:
            bot = await self._premises.start(submission, venue, private_log=False)
            player = await bot.player(setup.rules, log=self._premises.log_for(venue, seat))
            opponent = await self._sparring.player(venue, seat.other)
            return await self._floor.play(setup, (opponent, player) if seat else (player, opponent))
