"""Dates as people write them."""

import re
from datetime import datetime

from ..core.json_values import epoch_time

_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER".split()  # noqa: SIM905
_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS, 1) for size in (3, 4, None)}
_YEAR, _DAY, _GAP = r"(?P<year>(?:19|20)\d\d)", r"(?P<day>\d\d?)(?:ST|ND|RD|TH)?", r"[ ,./_-]{0,3}"
_MONTH = rf"(?<![A-Z])(?P<month>{'|'.join(_NUMBERS)})(?![A-Z])"
_DATES = (
    rf"{_YEAR}[-/._年] ?(?P<month>\d\d?)[-/._月] ?{_DAY}",
    rf"{_MONTH}{_GAP}{_DAY}(?: \d\d?:\d\d(?::\d\d)?(?: [A-Z]{{2,5}}){{0,2}})?{_GAP}{_YEAR}",  # also what `date` prints
    rf"{_DAY}(?: OF)?{_GAP}{_MONTH}{_GAP}{_YEAR}",
    rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}",
    rf"(?P<month>0?[1-9]|1[0-2])[/-]{_DAY}[/-]{_YEAR}",
    rf"{_DAY}[./-](?P<month>\d\d?)[./-]{_YEAR}",
    rf"(?<![A-Z]){_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?![A-SU-Z])",  # not the digits of an id
)
_TIME = re.compile(
    r"(?:^[T_](?=\d{4})|^[T_ ](?=\d\d?[-:]\d\d)|(?<![\d:+-])(?=\d\d?(?::| ?[AP]\.?M)))(?P<hour>\d\d?)"
    r"(?:[-:]?(?P<minute>\d\d)(?:[-:]?(?P<second>\d\d))?(?:\.\d+)?|(?= ?[AP]\.?M))"
    r" ?(?:(?P<half>[AP])\.?M\b\.?)? ?(?P<zone>(?:UTC|GMT)?[+-]\d\d:?\d\d|Z\b|UTC|GMT)?"
)


def written_moment(text: str) -> tuple[float, bool] | None:
    """The first date in a text, and whether it has a time of day. With no zone it is local."""
    text = text[:300].upper()
    dates = filter(None, (re.search(rf"(?<!\d){pattern}(?!\d)", text) for pattern in _DATES))
    if not (date := min(dates, key=re.Match.start, default=None)):
        return None
    day = f"{date['year']}-{_NUMBERS.get(date['month']) or int(date['month']):02}-{int(date['day']):02}"
    clock = _TIME.search(text[date.end() :]) or _TIME.search(text)
    for stamp in (f"{day}T{_time_of(clock)}", day) if clock else (day,):
        try:
            if moment := epoch_time(datetime.fromisoformat(stamp).timestamp()):
                return moment, stamp != day
        except (ValueError, OverflowError, OSError):
            continue
    return None


def _time_of(clock: re.Match[str]) -> str:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "P" else 0)
    zone = (clock["zone"].lstrip("UTCGM") or "Z") if clock["zone"] else ""
    return f"{hour:02}:{clock['minute'] or '00'}:{clock['second'] or '00'}{zone}"
