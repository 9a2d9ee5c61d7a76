"""However a page is filled, laying it out neither fails nor loses a word."""

import random

import pytest

from citewell.formats.draft import Draft
from citewell.formats.layout.gaps import place
from citewell.formats.layout.shapes import Box, Page, Rule, Rules, Ruling, Run
from citewell.formats.layout.writer import Writer

SIGNS = ["$", "%", "(a)", "•", "2023", "—", "Total", ")", "1.", "........", "(in millions)"]
SHAPES = ["{}", "W{}x", "W{}x:", "({})", "and w{}x of the", "The w{}x is long enough to be a line of prose.", "W{}x-"]


def random_page(choose, numbers):
    xs = sorted(choose.sample(range(40, 560, 20), choose.randint(1, 7)))
    runs, y, ys = [], 120, []
    for _ in range(choose.randint(1, 25)):
        y += choose.choice([5, 12, 12, 12, 16, 30])
        size, bold = choose.choice([10, 10, 10, 7, 14]), choose.random() < 0.25
        ys.append(y + 3)
        for x in choose.sample(xs, choose.randint(1, len(xs))):
            numbers.append(number := str(70_000 + len(numbers)))
            text = choose.choice(SHAPES).format(number)
            if choose.random() < 0.2:
                text, _ = choose.choice(SIGNS), numbers.pop()
            runs.append(Run(text, x, x + 0.3 * size * len(text), y, size, bold))
    runs.sort(key=choose.choice([lambda run: (run.base, run.left), lambda run: run.left, lambda _: choose.random()]))
    for order, run in enumerate(runs):
        run.order = order
    ruled = choose.choice([0, 0.3, 0.95])
    level = Rules(Rule(y, choose.choice([30, *xs]), 590) for y in ys if choose.random() < ruled)
    upright = Rules(Rule(x - 2, 100, choose.choice([y, y + 5])) for x in [*xs, 592] if choose.random() < ruled)
    page = Page(Box(0, 0, 600, 900), ruling=Ruling(level, upright))
    place(page, runs, leftward=False)
    return page


@pytest.mark.parametrize("seed", range(4))
def test_every_word_of_a_page_is_in_its_text(seed):
    choose = random.Random(seed)
    for _ in range(60):
        numbers, draft = [], Draft()
        Writer(draft, [random_page(choose, numbers) for _ in range(2)]).write()
        text = draft.finish("application/pdf").text
        assert [number for number in numbers if number not in text] == []
