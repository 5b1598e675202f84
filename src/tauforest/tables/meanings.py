"""What the words of a label or of a column's name say: yes or no, event or none, no answer."""

import re

from tauforest.inputs.spelling import spelling_key, words_of

TRUTH = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}

_YES = {"yes", "y", "true", "ja", "oui", "si", "sim"}
_NO = {"no", "n", "not", "non", "none", "never", "without", "false", "nein", "nicht", "kein", "nao"}
_EVENT = re.compile(
    r"dead|deaths?|died|deceased|expired|events?|fail(ed|ure)|relapsed?|recur(red|rence)"
    r"|progress(ed|ion)|tot|verstorben|decede|deces|muerto|fallecido"
)
_DEATH = re.compile(r"dead|death|died|deceased")
_NO_EVENT = re.compile(
    r"\w*cnsr\w*|\w*(?<!li)cens(or\w*|ur\w*|ed)?|zens\w*|alive|living|surviv(ed|or|ing)|free"
    r"|lebend|lebt|vivant|vivo"
)
# Further names for a column of censoring, without their spacing.
_CENSORING_NAME = re.compile(
    r"(os|pfs|dfs|efs|rfs)?(cen|csr)|surv(ival)?|\w+(alive|free)|no[tn]?(event|dead|death|died)"
    r"|ltfu|losttofollow\w*|.*(цензур|删失|刪失|截尾|打ち切|중도절단|存活).*|生存|жив"
)
_SYNONYMS = [
    {"dead", "death", "died", "deceased", "expired"},
    {"alive", "living"},
    {"1", "yes", "y", "true"},
    {"0", "no", "false"},
    {"n", "no"},
    {"female", "woman"},
    {"male", "man"},
]
_CONTROL = re.compile(r"placebo|controls?|untreated|unexposed|sham|usual|standard|kontrolle")
_TREATED = re.compile(r"treated|exposed|active|intervention|experimental|verum")
_NO_ANSWER = re.compile(
    r"(?i)\W*(?:\d+\W+)?(?:refus\w*|declined|unknown|unk|missing|not sure|unsure|inapplicable"
    r"|n\.?/a"
    r"|(?:don.?t|do not|did not) know|dk|no (?:answer|response|data|information)|\?+"
    r"|not (?:known|recorded|stated|asked|applicable|available|answered|ascertained|reported|done)"
    r"|prefer not.*|unbekannt|keine angabe|fehlend|verweigert|inconnu|desconocido)\W*"
)


def is_no_answer(label: str) -> bool:
    """Does a label such as "Refused" or "Unknown" say that the value is not known?"""
    return all(_NO_ANSWER.fullmatch(part) for part in re.split(r"(?<=\w\w) ?(?:/| or ) ?", label))


def are_synonyms(first: str, second: str) -> bool:
    """Are these two words for one thing, as "Dead" and "Died" are?"""
    return any({first.lower(), second.lower()} <= words for words in _SYNONYMS)


def says_yes(label: str) -> bool | None:
    """True for "Yes", False for "No" or "Not cured", and None for any other label."""
    words = set(words_of(label))
    return False if words & _NO else True if words & _YES else None


def says_event(label: str) -> bool | None:
    """True for "Died", False for "Alive" or "No relapse", and None if it does not say."""
    words = words_of(label)
    has_event, has_none = (any(map(kind.fullmatch, words)) for kind in (_EVENT, _NO_EVENT))
    if says_yes(label) is False:
        return None if has_event == has_none else has_none
    return False if has_none else True if has_event else None


def names_a_cause(label: str) -> bool:
    """True for "Relapse" and for "Dead, not of cancer", and False for "No relapse" or "Lost"."""
    return bool(says_event(label) or any(map(_DEATH.fullmatch, words_of(label)[:1])))


def says_treated(label: str) -> bool | None:
    """False for "Placebo" or "No drug", True for "Yes" or "Treated", and otherwise None."""
    words = words_of(label)
    if says_yes(label) is False or any(map(_CONTROL.fullmatch, words)):
        return False
    return True if says_yes(label) or any(map(_TREATED.fullmatch, words)) else None


def one_means_censored(name: str, description: str) -> bool:
    """Does a column's name, or the label that its file gives it, say that 1 is no event?"""
    if key := re.search(r"\b1\s*[=:]\s*([^,;)\d]+)", description):
        return says_event(key[1]) is False
    is_either = re.search(r"(?i)\bor\b|\bvs\b|/|\b0\b", description)
    by_label = says_event(name) is None and not is_either and says_event(description) is False
    by_name = says_event(name) is False or _CENSORING_NAME.fullmatch(spelling_key(name))
    return bool(by_name or by_label)
