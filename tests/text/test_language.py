import pytest

from citewell.text.language import is_english


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Who signed the lease?", True),
        ("lost laptop", True),
        ("Month: May | Price (cents per litre): 44\nMonth: June | Price (cents per litre): 45", True),
        ("Was kostet ein Mittagessen in der Kantine?", False),
        ("Le parking souterrain compte quarante places. Les badges sont délivrés par l'accueil.", False),
        ("上海仓库的负责人是谁？", False),
    ],
)
def test_english_is_told_from_other_languages(text, english):
    assert is_english(text) == english
