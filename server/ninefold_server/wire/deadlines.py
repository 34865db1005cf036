"""Reads a deadline, and refuses any that could mean two different moments."""

import re
from datetime import date, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from ninefold_server.model.errors import InputError

_EXAMPLE = 'write it as "2030-03-01 18:00 Europe/Berlin" or "2030-03-01 18:00 +01:00"'
_WRITTEN = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?)? *(.*)",
    re.ASCII | re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:UTC|GMT)? *([+-])(\d\d?):?(\d\d)?|Z|UTC|GMT", re.ASCII | re.IGNORECASE)


def parse_deadline(written: object) -> float:
    """Seconds since the epoch, from text or from one of TOML's own dates."""
    text = written.isoformat() if isinstance(written, date) else " ".join(str(written).split())
    shown = repr(text[:60])
    if not (found := _WRITTEN.fullmatch(text)):
        raise InputError(f"{shown} does not start with year, month and day; {_EXAMPLE}")
    *numbers, zone = found.groups()
    if numbers[3] is None:
        raise InputError(f"{shown} has no time of day; {_EXAMPLE}")
    if not zone:
        raise InputError(f"{shown} has no time zone; {_EXAMPLE}")
    year, month, day, hour, minute, second = (int(number or 0) for number in numbers)
    # Nearer the calendar's ends, the moment cannot be shown in every zone.
    if not 1970 < year < 9999:
        raise InputError(f"{shown} has a year that is not from 1971 to 9998; {_EXAMPLE}")
    try:
        local = datetime(year, month, day, hour, minute, second)
        if offset := _OFFSET.fullmatch(zone):
            sign, hours, minutes = (part or "" for part in offset.groups())
            suffix = f"{sign or '+'}{hours:0>2}:{minutes:0>2}"
            return datetime.fromisoformat(local.isoformat() + suffix).timestamp()
        moment = local.replace(tzinfo=_named_zone(zone))
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise InputError(
                f"{shown} comes twice or never, as the clocks change then; "
                "choose another time, or give an offset such as +01:00"
            )
        return moment.timestamp()
    except (ValueError, OverflowError) as error:
        raise InputError(f"{shown} is not a real time ({error}); {_EXAMPLE}") from None


def _named_zone(name: str) -> ZoneInfo:
    if key := _zones().get(name.lower().replace(" ", "_")):
        return ZoneInfo(key)
    raise InputError(f"{name[:60]!r} is not a time zone's full name or an offset; {_EXAMPLE}")


@cache
def _zones() -> dict[str, str]:
    """Listing them opens hundreds of files, which holds up a server's clocks."""
    # Abbreviations are left out: CST and IST each stand for several zones.
    return {key.lower(): key for key in available_timezones() if "/" in key}
