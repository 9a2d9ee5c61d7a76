"""Whether the value that an answer leads with is the labelled one."""

from citewell.compute.values import amount_in, day_in
from citewell.text.folding import plain


def leading_value(reply):
    computed = reply.findings.computed
    return computed.value if computed and not computed.is_own_words else reply.short


def is_right(value, label, *, loosely=False):
    """A figure is right to its rounding. `loosely` also allows 0.2%, either sign, and a scale applied or not."""
    if value is None or label is None:
        return value is label
    found, wanted = amount_in(str(value)), amount_in(str(label))
    if not (found and wanted):
        is_same_day = day_in(str(value)) is not None and day_in(str(value)) == day_in(str(label))
        return is_same_day or plain(str(value)) == plain(str(label))
    found, wanted = float(found.number), float(wanted.number)
    if not loosely or (wanted.is_integer() and 1900 < wanted < 2100):
        return abs(found - wanted) <= 0.00501 or (loosely and abs(found) in (abs(wanted) * 10**n for n in (0, 3, 6, 9)))
    return any(abs(abs(found) / 10**n - abs(wanted)) <= max(0.002 * abs(wanted), 0.00501) for n in (0, 3, 6, 9))
