"""What Word shows for form fields, content controls and symbols."""

from typing import Any

from extractors.readers.signs import TICKED, UNTICKED, in_font
from extractors.readers.word.package import ON, W, number, setting

_W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"


def field_text(field: Any) -> str:
    """The state of a tick box or drop-down of the older kind, which is in no run of text."""
    if field.tag == f"{W}control":  # ActiveX keeps its state outside the text, so it is not known to be ticked
        is_tick_box = field.get(f"{W}name", "").startswith(("CheckBox", "OptionButton"))
        return f" {UNTICKED} " if is_tick_box else ""
    if (box := field.find(f"{W}checkBox")) is not None:
        state = setting(box, "checked") or setting(box, "default")
        return TICKED if state in ON else UNTICKED
    if (choices := field.find(f"{W}ddList")) is not None:
        entries = [str(entry.get(f"{W}val", "")) for entry in choices.iterfind(f"{W}listEntry")]
        chosen = number(choices, "result", number(choices, "default", 0))
        return entries[chosen] if chosen < len(entries) else ""
    return ""


def control_text(control: Any) -> str:
    """A content control's tick box, whichever signs it is drawn with. Empty for any other control."""
    if (box := control.find(f"{W}sdtPr/{_W14}checkbox")) is None:
        return ""
    checked = box.find(f"{_W14}checked")
    return TICKED if checked is not None and checked.get(f"{_W14}val", "1") in ON else UNTICKED


def is_placeholder(element: Any) -> bool:
    """Whether it is a control that still says "Click here to enter a date"."""
    return element.tag == f"{W}sdt" and setting(element, "sdtPr/showingPlcHdr") in ON


def symbol_text(symbol: Any) -> str:
    """The sign that a `w:sym` shows in its font."""
    try:
        letter = chr(int(symbol.get(f"{W}char", ""), 16))
    except (ValueError, OverflowError):
        return ""
    return in_font(letter, symbol.get(f"{W}font", ""))
