import pytest

from citewell.formats.inline import HIDDEN, LOWERED, PLAIN, RAISED, STRUCK_OUT, Look, shown
from citewell.text.folding import plain

UP, DOWN, FORM = Look(shift=RAISED), Look(shift=LOWERED), Look(link="https://www.example.org/form/")


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["10", ("-", UP), ("6 ", UP), "m"], "10⁻⁶ m"),
        (["the 21", ("st", UP), " Acme", ("®", UP), ("[1]", PLAIN)], "the 21st Acme®[1]"),
        (["2", ("n", UP), " and 2", ("n+1", UP)], "2^n and 2^(n+1)"),
        (["CO", ("2", DOWN), " V", ("max", DOWN)], "CO₂ V_max"),
        (["50 ", ("m", Look(font="Symbol")), "g ", ("\uf0a3", Look(font="ABCDEF+SymbolMT"))], "50 µg ≤"),
        ([("üû\uf0a8þ", Look(font="Wingdings")), ("R£", Look(font="Wingdings 2"))], "✓✗☐☑☑☐"),
        ([("m", Look(font="Segoe UI Symbol"))], "m"),
        (["See ", ("this ", FORM), ("form ", FORM._replace(bold=True)), "now"], f"See this form ({FORM.link}) now"),
        ([("example.org/form", FORM), (" top", Look(link="#top"))], "example.org/form top"),
    ],
)
def test_runs_read_as_they_look(runs, text):
    assert shown([(run, PLAIN) if isinstance(run, str) else run for run in runs], []) == text


def test_what_is_struck_out_or_hidden_is_left_out_with_a_warning():
    runs, warnings = [("In ", PLAIN), ("5", Look(struck=True)), (" 8", PLAIN), ("0", Look(hidden=True))], []
    assert shown(runs * 2, warnings) == "In 8In 8"
    assert warnings == [STRUCK_OUT, HIDDEN]


def test_search_makes_no_new_number_of_small_figures():
    assert plain("10⁶ CO₂ m² 2½") == "10 6 co2 m2 2 1 2"
