"""Which spellings count as one name."""

import pytest

from ontology_packs.party_names import name_key_of


@pytest.mark.parametrize(
    "spellings",
    [
        ["VerticalNet, Inc.", "VERTICALNET INC", "Verticalnet", "VerticalNet Incorporated", "VerticalNet™, L.L.C."],
        ["Wal-Mart", "Walmart Inc.", "Wal Mart"],
        ["The Procter & Gamble Company", "Procter and Gamble Co."],
        ["J.P. Morgan & Co.", "JP Morgan", "J. P. Morgan, N.A."],
        ["Müller GmbH & Co. KG", "MÜLLER", "Mu\u0308ller AG"],
        ["McDonald’s Corp.", "McDonalds", "McDonald's"],
        ["Barilla S.p.A.", "Barilla SpA", "Barilla"],
        ["Bimbo, S.A.B. de C.V.", "Bimbo Co., Ltd.", "Bimbo Pty Ltd"],
        ["U.S.A. Inc.", "USA"],
    ],
)
def test_spellings_of_one_name_share_a_key(spellings):
    assert len({name_key_of(spelling) for spelling in spellings}) == 1


def test_different_names_keep_different_keys():
    names = ["Acme", "Acme UK", "Acme Holdings", "Acme Spa", "Fund 1-2", "Fund 12", "Limited", "Company", "?", "!"]
    names += ["C", "C++", "U.S.A.", "U", "किरण", "करण", "株式会社東芝"]
    assert len({name_key_of(name) for name in names}) == len(names)
