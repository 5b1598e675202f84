"""Numbers that are no measurements: codes for missing values, and the numbers of hospitals."""

import re

import numpy as np
from scipy import special

from tauforest.checks import Floats, Integers
from tauforest.inputs.limits import MAX_LEVELS
from tauforest.inputs.spelling import words_of

MOST_CODES = 5  # at one end of a column
LEAST_LEVEL = 8  # rows on average, where numbers become labels without a name that says so
PILE = 3  # so many equal values are no accident

# 66, 77, 88, 99, 96 to 98, their longer forms such as 998 and 999.9, and any of these negated.
_USUAL_CODE = re.compile(r"-?(?:([6-9])\1+(?:\.\1+)?|9+[6-8]|9\.9+)|-[1-9]")
_UNIT = re.compile(
    r"hospital|hosp|site|cent(re|er|ro)|clinic|ward|practice|provider|facility|institution|inst"
    r"|physician|doctor|surgeon|region|district|county|country|province|village|zip|zipcode"
    r"|postcode|race|ethnicity|drg|klinik|zentrum|krankenhaus|spital|hopital"
)
_DIAGNOSIS = re.compile(r"(icd|dx|diag|diagnosis)\d{0,3}(cm|code)?")  # codes may have a point
_MEASURE = re.compile(
    r"age|years?|months?|weeks?|days?|duration|time|count|score|dose|income|weight|height|size"
)
_NUMBER_WORDS = ("no", "nr", "num", "number", "code", "id")
_QUALIFIERS = ("study", "trial", "treating", "admitting", "referring", "gp", "home")


def is_usual_code(value: float) -> bool:
    """Is this one of the numbers, such as 88, 999 or -1, that forms use for "no answer"?"""
    return bool(_USUAL_CODE.fullmatch(f"{value:.15g}"))


def stray_codes(x: Floats, may_be_capped: bool = False) -> list[float]:
    """The values at either end of a column that look like codes for a missing value.

    They lie apart from the rest, and are usual codes or else piles of one number. Several are
    judged together, so that 888 cannot hide 999, nor -99 hide either. In a column that
    `may_be_capped`, as follow-up is at a study's end, a pile must lie further off.
    """
    x = x[np.isfinite(x)]
    ends = (x.min(), x.max()) if x.size else ()
    if not any(_is_suspect(end, int(np.sum(x == end))) for end in ends):
        return []
    values, counts = np.unique(x, return_counts=True)
    suspect = [
        [
            _is_suspect(value, count)
            for value, count in zip(values[::side][:MOST_CODES], counts[::side], strict=False)
        ]
        for side in (1, -1)
    ]
    most_low, most_high = ([*flags, False].index(False) for flags in suspect)
    trials = [(low, high) for low in range(most_low + 1) for high in range(most_high + 1)]
    for low, high in sorted(trials, key=sum, reverse=True)[:-1]:
        stop = len(values) - high
        rest, rest_counts = values[low:stop], counts[low:stop]
        if len(rest) >= 2 and all(
            _lie_apart(values[end], counts[end], rest, rest_counts, may_be_capped)
            for end in (slice(0, low), slice(stop, None))
            if values[end].size
        ):
            return [*map(float, values[:low]), *map(float, values[stop:])]
    return []


def _is_suspect(value: float, count: int) -> bool:
    return is_usual_code(value) or value in (7, 8, 9) or count >= PILE


def _lie_apart(
    codes: Floats, counts: Integers, rest: Floats, rest_counts: Integers, may_be_capped: bool
) -> bool:
    """Whether `codes`, which are all above or all below the ascending `rest`, are apart from it."""
    is_above, span = codes[0] > rest[-1], rest[-1] - rest[0]
    gap = codes[0] - rest[-1] if is_above else rest[0] - codes[-1]
    is_pile, edge = counts.max() >= PILE, rest_counts[-1 if is_above else 0]
    is_whole = (rest % 1 == 0).all()
    # A long tail thins out. A code follows on a value that is still common, or outnumbers it.
    is_no_tail = is_pile and (edge >= rest_counts.sum() / 10 or counts.max() > 2 * edge + PILE)
    if is_above and codes[-1] == 9 and is_whole:  # the code of a short scale, perhaps with 7 and 8
        is_scale = span == len(rest) - 1 and rest[0] in (0, 1)
        return bool(is_no_tail and is_scale and codes[0] >= 7 and gap >= 3)
    if all(map(is_usual_code, codes)):
        if codes[-1] < 0 <= rest[0]:  # a quantity that is never negative otherwise
            if codes[0] > -7 and codes[-1] < -1 and (np.diff(codes) > 1).any():
                return False  # forms number their codes from -1 or -9, or one after the other
            if is_whole and gap == 1:  # -1 beside 0 may be a change, unless this is a count
                is_count = len(codes) == 1 and edge > rest_counts[1:].max() and span >= 6
                return bool(
                    is_pile and (is_count or (counts.max() > 3 * edge + PILE and span >= 10))
                )
            is_next_step = gap <= 2 * (rest[1] - rest[0])  # as -1 is, on a scale in halves
            is_off_scale = gap > 3 or not (is_whole or is_next_step)
            return bool(gap > span or is_no_tail or (is_pile and is_off_scale))
        if abs(codes).min() < 9:
            return False
        stands_out = is_pile and counts.max() > edge
        return bool(gap > span * (0.3 if stands_out else 1 if abs(codes).min() > 100 else 2))
    if codes[0] == 1 and is_above:  # a share that is complete
        return False
    unusual = [code for code in codes if not is_usual_code(code)]
    if len(unusual) > 1 or unusual[0] % 1:  # real values that are far out
        return False
    is_minority = counts.sum() < rest_counts.sum() / 5  # a commoner 0 means none, not unknown
    towers = counts.min() >= max(10, 3 * edge) and not may_be_capped
    # A pile a little above the rest is a cap, as where measuring stopped at 48 hours.
    is_far = gap > span * ((1 if is_above else 0.4) if towers and len(rest) >= 20 else 2)
    return bool(len(rest) >= 10 and counts.min() >= 2 * PILE and is_minority and is_far)


def named_like_unit(name: str) -> bool:
    """Is this the name of a hospital's, a region's or a like unit's number?"""
    words = [word for word in words_of(name) if word not in _QUALIFIERS]
    ending = f"(?:{'|'.join(_NUMBER_WORDS)})?"
    is_code = len(words) > 1 and words[-1] == "code"
    return is_code or bool(re.fullmatch(f"(?:{_UNIT.pattern}){ending}", "".join(words)))


def are_named_labels(name: str, x: Floats) -> bool:
    """Do these numbers become a factor for their name? A code such as 99 is then just a level."""
    return (named_like_unit(name) or _is_diagnosis(name)) and bool(why_labels(name, x, [], None))


def _is_diagnosis(name: str) -> bool:
    return bool(_DIAGNOSIS.fullmatch("".join(words_of(name))))


def why_labels(name: str, x: Floats, signals: list[Floats], cluster: Integers | None) -> str | None:
    """Why a column of numbers holds labels, if it does.

    `signals` are the treatment and the outcome's ranks. They change gradually along a
    measurement, but jump from one hospital's number to the next.
    """
    is_diagnosis = _is_diagnosis(name)
    known = np.isfinite(x)
    if not is_diagnosis and (x[known] != x[known].round()).any():
        return None
    values, level = np.unique(x[known], return_inverse=True)
    if not 3 <= len(values) <= min(MAX_LEVELS, known.sum() / 2):
        return None
    is_count = values[0] == 0 and np.mean(level == 0) > 0.5  # as of stays in hospital
    if is_count:
        return None
    if is_diagnosis or named_like_unit(name):
        return "its name is that of a code"
    # The models can follow any pattern over a few values. A factor of small levels, on the other
    # hand, would lose most of what a measurement says.
    if not 6 <= len(values) <= len(level) / LEAST_LEVEL or any(
        map(_MEASURE.fullmatch, words_of(name))
    ):
        return None
    signals = [signal[known] for signal in signals]
    if cluster is not None:  # a patient's repeated rows count as one, by their mean
        pairs, pair = np.unique(cluster[known] * len(values) + level, return_inverse=True)
        level = pairs % len(values)
        signals = [np.bincount(pair, signal) / np.bincount(pair) for signal in signals]
    if any(_jumps(level, signal) for signal in signals):
        return "the treatment or the outcome jumps from one of its numbers to the next"
    return None


def _jumps(level: Integers, signal: Floats) -> bool:
    """Do the levels' means differ from their neighbours' about as much as from any others?"""
    n, total, squares = (np.bincount(level, signal**power) for power in range(3))
    # A measurement is rarer towards its ends, and can jump a little where people round it.
    fifth = max(len(n) // 5, 1)
    tapers = min(n[:fifth].mean(), n[-fifth:].mean()) < n.mean() / 4
    n, total, squares = n[n >= 3], total[n >= 3], squares[n >= 3]
    if len(n) < 6 or np.ptp(signal) == 0:
        return False
    mean = total / n
    n3, total3, squares3 = (np.convolve(sums, [1, 1, 1], "valid") for sums in (n, total, squares))
    variance = np.maximum(squares3 / n3 - (total3 / n3) ** 2, 0.01 * signal.var())
    bend = np.convolve(mean, [-0.5, 1, -0.5], "valid")
    squared = bend**2 / (variance * np.convolve(1 / n, [0.25, 1, 0.25], "valid"))
    local = squared.mean()  # 1 on average, along a smooth curve
    overall = np.sum(n * (mean - total.sum() / n.sum()) ** 2) / signal.var() / (len(n) - 1)
    # Neighbouring bends share levels, which about halves their degrees of freedom.
    freedom = len(bend) / 2
    is_clear = special.chdtrc(freedom, local * freedom) < 1e-4 and (
        not tapers or (local > 4 and len(n) >= 15)
    )
    is_widespread = np.quantile(squared, 0.6) > 1  # not just a threshold or two
    return bool(is_clear and is_widespread and local - 1 > (overall - 1) / 3)
