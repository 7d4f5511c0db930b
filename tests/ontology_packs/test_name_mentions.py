"""Finding a name in a text, however it is spelled there."""

import pytest

from ontology_packs.name_mentions import mentions_any, spelling_in
from ontology_packs.party_names import name_key_of


@pytest.mark.parametrize(
    ("text", "name", "is_there"),
    [
        ("paid by VERTICAL\nNET’s bank", "VerticalNet, Inc.", True),
        ("“Müller & Söhne™” signs", "Müller and Söhne GmbH", True),
        ("本契約は東芝と締結する", "東芝", True),
        ("a vertical network", "VerticalNet", False),
    ],
)
def test_a_name_stands_in_a_text_as_whole_words(text, name, is_there):
    assert mentions_any(text, [name_key_of(name)]) is is_there


def test_a_quote_gives_its_own_spelling_of_a_name():
    quote = "between ACME WIDGETS, INC. and us"
    assert quote[slice(*spelling_in(quote, name_key_of("Acme Widgets Incorporated")))] == "ACME WIDGETS, INC"
