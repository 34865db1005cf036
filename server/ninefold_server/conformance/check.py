"""Checks a bot of any dialect."""

from collections.abc import Callable, Sequence

from ninefold.rules import Rules
from ninefold_server.conformance import grpc_suite
from ninefold_server.conformance.budget import Budget
from ninefold_server.conformance.grpc_subject import GrpcSubject
from ninefold_server.conformance.report import Report, Verdict
from ninefold_server.conformance.scenario import Scenario, SubjectT, run_scenarios
from ninefold_server.model.bot_spec import BotSpec, Dialect, ProgramSpec
from ninefold_server.model.errors import InputError, NotFoundError
from ninefold_server.sandbox.plain import PlainLauncher


async def check(
    spec: BotSpec,
    rules: Rules | None = None,
    only: str | None = None,
    *,
    on_verdict: Callable[[Verdict], None] = lambda verdict: None,
    budget: Budget | None = None,
) -> Report:
    """Plays the scenarios that suit the bot, or `only` the one so named."""
    budget = budget or Budget()

    async def run(subject: SubjectT, scenarios: Sequence[Scenario[SubjectT]]) -> Report:
        try:
            return Report(
                await run_scenarios(subject, _chosen(scenarios, only), budget, on_verdict)
            )
        finally:
            await subject.discard()

    if isinstance(spec, ProgramSpec) and spec.dialect is Dialect.GRPC:
        return await run(
            GrpcSubject(PlainLauncher(spec.command), rules, budget), grpc_suite.SCENARIOS
        )
    raise InputError("only grpc:COMMAND can be checked")


def _chosen(
    scenarios: Sequence[Scenario[SubjectT]], only: str | None
) -> Sequence[Scenario[SubjectT]]:
    if only is None:
        return scenarios
    name = only.strip().lower().replace("_", "-")
    if chosen := [scenario for scenario in scenarios if scenario.name == name]:
        return chosen
    raise NotFoundError(
        f"there is no scenario {only[:64]!r} for this kind of bot; "
        f"choose from {', '.join(scenario.name for scenario in scenarios)}"
    )
