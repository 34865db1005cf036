"""How much is fuzzed, and inputs that are nearly right: those get furthest into a parser."""

import os
import re

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))
SEED = int(os.environ.get("FUZZ_SEED", "1"))

ODD_NUMBERS = ["0", "-1", "-0", "1.5", "1e999", "nan", "inf", str(2**31), str(2**63), "9" * 5000]
ODD_CHARACTERS = "\0\1\t\n\r\x1b\x7f\x85\xa0\xad²½\u0130\u0663\u2028\u202e\ufeff\U0001f600"
_PUNCTUATION = [*"\"'\\,;:|=#.+-/~ ()[]{}", '""', "[" * 2000, "a" * 3000]
_ENCODINGS = ["utf-8"] * 6 + ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1251", "cp1252"]
_PIECE = re.compile(r"\w+|.", re.DOTALL)


def fuzz(examples, **strategies):
    """Like `given`. `make fuzz` multiplies the examples."""
    amount = settings(max_examples=examples * EFFORT, suppress_health_check=list(HealthCheck))
    return lambda test: seed(SEED)(amount(given(**strategies)(test)))


@st.composite
def damaged_text(draw, samples, words=()):
    """A sample in which a few words, numbers or signs were replaced, added or dropped."""
    pieces = _PIECE.findall(draw(st.sampled_from(samples)))
    pools = [ODD_NUMBERS, ODD_CHARACTERS, _PUNCTUATION, pieces[:] or [""], words or [""]]
    strays = st.one_of(*map(st.sampled_from, pools), st.text(max_size=3))
    # Hypothesis favours small numbers, which would crowd the damage into the first line.
    place = draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 3))):
        at = place.randrange(len(pieces) + 1)
        pieces[at : at + draw(st.sampled_from([1, 1, 0, 3]))] = [draw(strays)]
    return "".join(pieces)


@st.composite
def damaged_bytes(draw, samples):
    """Mostly whole, if the samples are a strategy that has done its own damage."""
    data, place = bytearray(draw(samples)), draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.sampled_from([0, 0, 0, 1, 2, 6]))):
        at = place.randrange(len(data) + 1)
        stray = draw(st.binary(min_size=1, max_size=4) | st.sampled_from([b"\xff" * 4, b"\0" * 4]))
        data[at : at + draw(st.sampled_from([len(stray), len(stray), 0, len(data)]))] = stray
    return bytes(data)


def as_file(texts):
    """The bytes of a text, as some editor saved it."""
    saved = st.builds(str.encode, texts, st.sampled_from(_ENCODINGS), st.just("replace"))
    return damaged_bytes(saved)
