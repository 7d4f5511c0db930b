"""Money that keeps its currency. It is stored as text, such as `EUR 1234.5`, and nothing is ever converted."""

from ontology_packs.errors import BadUserInput

_CODE_LENGTH = 3


def split_amount(money: str) -> tuple[str, int | float]:
    """The currency's code and the amount of stored money."""
    amount = float(money[_CODE_LENGTH:])
    return money[:_CODE_LENGTH], int(amount) if amount.is_integer() else amount


def currency_sql(money: str) -> str:
    return f"substr({money}, 1, {_CODE_LENGTH})"


def amount_sql(money: str) -> str:
    return f"CAST(substr({money}, {_CODE_LENGTH + 2}) AS REAL)"


def one_currency(operands: list[str], place: str) -> str:
    """The currency that all these operands are in. Raises `BadUserInput` if they differ."""
    codes = {split_amount(money)[0] for money in operands}
    if len(codes) > 1:
        raise BadUserInput(f"{place}: its ends are in {' and '.join(sorted(codes))}. Nothing is converted, so use one.")
    return codes.pop()
