"""What a score shows, in one plain sentence."""

from ninefold_server.matches.score import Score
from ninefold_server.rating.sprt import Decision, Sprt, estimate


def verdict_of(score: Score, sprt: Sprt | None, bot: str, opponent: str) -> str:
    if sprt:
        decision = sprt.decide(score.pairs)
        if decision is Decision.PASS:
            return f"SPRT passed: {bot} is over {sprt.elo0:+g} Elo against {opponent}."
        if decision is Decision.FAIL:
            return f"SPRT failed: {bot} is under {sprt.elo1:+g} Elo against {opponent}."
        if score.only_repeats_itself:
            return "SPRT undecided: the bots only repeat their games, and repeats are no evidence."
        return "SPRT undecided, and too close to call: it needs more games."
    figures = estimate(score.pairs)
    if figures.low > 0:
        return f"{bot} is stronger than {opponent}."
    if figures.high < 0:
        return f"{bot} is weaker than {opponent}."
    if score.repeated_pairs > sum(score.pairs):
        return "It is too close to call: most games were repeats, which are no evidence."
    return "It is too close to call: play more games."
