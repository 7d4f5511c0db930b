"""The learner as a library, on notes that are made up here."""

import pickle
import random
import re
import subprocess
import sys
from array import array

import msgspec
import pytest

from extractors.learned import Document, Example, FieldModel, evidence_for, featurize, predict, train
from extractors.learned.spelling import key_of
from extractors.parsing.parser import parse_note
from tests.support.entity_types import entity_type
from tests.support.receipts import FIELDS, receipts

FILLER = [
    "The crew met at Harbor Point on 3 May 2021.",
    "Fuel cost $1,200, up 4% in 6 months.",
    "Nora Quist counted 14 crates, all of them blue.",
    "Nothing else was raised.",
    "The next visit is planned with [[Dock Office]].",
]
NAMES = [
    f"{first}{last}"
    for first in ("Al", "Bor", "Cas", "Dun", "El", "Fen", "Gal")
    for last in ("ton", "wick", "mere", "by", "ford", "ley")
]


class Learner:
    def __init__(self, spec, name="answer", precision=0.9):
        self.type = entity_type({name: spec}, precision)
        self.field = self.type.fields[name]

    def features(self, *texts):
        return featurize(self.type, [self.field], documents(*texts))[self.field.name]

    def example(self, text, *values, quote=None, has_rule_value=False):
        quotes = [(0, text.index(quote), text.index(quote) + len(quote))] if quote else []
        return Example(self.features(text), list(values), quotes, has_rule_value)

    def train(self, examples):
        self.model = train(self.field, examples)
        return self.model

    def guesses(self, *texts):
        return predict(self.field, self.model, self.features(*texts))

    def served(self, *texts):
        return [guess.value for guess in self.guesses(*texts) if guess.is_served]


def documents(*texts):
    return [Document(parse_note(text.encode()), []) for text in texts]


def note(number, sentence=""):
    chance = random.Random(number)
    lines = [*chance.sample(FILLER, 4), sentence, " ".join(chance.sample(NAMES, 8)).lower() + "."]
    chance.shuffle(lines)
    return f"# Log {NAMES[number % len(NAMES)]}\n\n" + "\n\n".join(lines) + "\n"


KINDS = {
    "date": ({"type": "date"}, lambda n: (f"The hull was launched on June {n % 28 + 1}, 2019.", [f"2019-06-{n % 28 + 1:02}"])),
    "integer": ({"type": "integer"}, lambda n: (f"She sleeps {n + 20} passengers.", [n + 20])),
    "percent": ({"type": "percent"}, lambda n: (f"The broker takes {n + 5} percent.", [n + 5])),
    "money": ({"type": "money"}, lambda n: (f"She was sold for ${n + 2} million.", [(n + 2) * 10**6])),
    "duration in another unit": ({"type": "duration", "unit": "months"}, lambda n: (f"The charter runs for {n + 1} years.", [12 * n + 12])),
    "enum": ({"type": "enum", "values": ["red", "green", "blue"], "synonyms": {"red": ["crimson"]}}, lambda n: (f"Her hull is painted {('crimson', 'green', 'blue')[n % 3]}.", [("red", "green", "blue")[n % 3]])),
    "name": ({"type": "text"}, lambda n: (f"She was built by {NAMES[n]} Yards, Inc. in the north.", [f"{NAMES[n]} Yards, Inc."])),
    "lower case": ({"type": "text"}, lambda n: (f"She carries raw {NAMES[n].lower()} as cargo.", [f"raw {NAMES[n].lower()}"])),
    "reference": ({"type": "reference", "to": "Thing"}, lambda n: (f"Her owner is [[{NAMES[n]} Line]].", [f"[[{NAMES[n]} Line]]"])),
    "list": ({"type": "text", "list": True}, lambda n: (f"She is crewed by Ann {NAMES[n]} and Bo {NAMES[n - 9]}.", [f"Ann {NAMES[n]}", f"Bo {NAMES[n - 9]}"])),
}  # fmt: skip


def taught(kind, count=30):
    spec, stating = KINDS[kind]
    learner = Learner(spec)
    examples = [learner.example(note(n, stating(n)[0]), *stating(n)[1]) for n in range(count)]
    learner.train(examples)
    return learner, examples


@pytest.mark.parametrize("kind", KINDS)
def test_each_type_is_learned_from_values_alone_and_none_is_invented(kind):
    learner, _ = taught(kind)
    for number in range(35, 40):
        sentence, values = KINDS[kind][1](number)
        assert sorted(learner.served(note(number, sentence))) == values
        assert learner.served(note(number)) == []
    assert learner.served("") == []
    assert learner.served() == []


def test_names_are_found_however_they_were_typed_and_a_suffix_is_written_as_the_examples_do():
    learner = Learner({"type": "text", "list": True})

    def sale(number, seller):
        return note(number, f"She was sold by {seller}, to Ann B. {NAMES[number - 9]} in the spring.")

    learner.train(
        [
            learner.example(
                sale(n, f"{NAMES[n]} Yards Corporation"), f"{NAMES[n].upper()}_YARDS_Corp.", f"ann b {NAMES[n - 9]}"
            )
            for n in range(30)
        ]
    )
    for seller, served in [("Oak Yards Corporation", "Oak Yards Corp."), ("Oak (UK) Limited", "Oak (UK) Limited")]:
        assert {guess.value for guess in learner.guesses(sale(35, seller))[:2]} == {served, f"Ann B. {NAMES[26]}"}
    assert len(learner.served(sale(35, "Oak Yards Corporation"))) == 2


@pytest.mark.parametrize(
    ("spec", "words", "value"),
    [
        ({"type": "date"}, "this 5th day of May, 2014", "2014-05-05"),
        ({"type": "date"}, "this fifth (5th) day of May, 2014", "2014-05-05"),
        ({"type": "duration", "unit": "months"}, "two (2) years", 24),
        ({"type": "duration", "unit": "months"}, "the second (2nd) anniversary", 24),
        ({"type": "duration", "unit": "years"}, "the third year anniversary", 3),
    ],
)
def test_formal_spellings_are_candidates(spec, words, value):
    learner = Learner(spec)
    learner.train([])
    assert [guess.value for guess in learner.guesses(f"It runs from {words} onwards.")] == [value]


def test_a_question_is_answered_yes_with_its_passage_and_no_without():
    learner = Learner({"type": "boolean"})
    yes = "Water was seen to leak into the forward hold at night."
    learner.train(
        [learner.example(note(n, yes * (n % 2)), n % 2 == 1, quote=yes * (n % 2)) for n in range(30)],
    )
    text = note(40, "At night some water was seen to leak into the hold.")
    assert learner.served(text) == [True]
    assert learner.served(note(40)) == [False]
    assert "leak" in evidence_for(learner.field, learner.guesses(text)[0], documents(text)).quote


def test_copies_do_not_make_arbitrary_answers_look_learnable():
    learner = Learner({"type": "boolean"})
    chance = random.Random(1)
    originals = [(" ".join(chance.choices(NAMES, k=60)).lower() + ".", n % 2 == 0) for n in range(24)]
    model = learner.train(
        [learner.example(f"{text} Copy {copy}.", answer) for text, answer in originals for copy in range(4)]
    )
    assert model.threshold is None
    assert model.precision < 0.8
    assert "serves nothing" in model.status


def test_without_examples_of_absence_it_doubts_more_unless_other_fields_have_them():
    learner = Learner({"type": "date"}, precision=0.6)
    examples = [
        learner.example(f"Launched on June {n + 1}, 2019. Launched on July 1, 2020 too.", f"2019-06-{n + 1:02}")
        for n in range(25)
    ]
    scores = []
    for marks_absence in (False, True):
        learner.train([each._replace(marks_absence=marks_absence) for each in examples])
        scores.append(learner.guesses("Launched on July 1, 2020 too.")[0].score)
    assert scores[0] < scores[1]


def test_the_same_examples_give_the_same_model_which_is_plain_data():
    learner, examples = taught("name")
    model = learner.model
    backwards = train(learner.field, examples[::-1])
    assert msgspec.structs.replace(backwards, held_out=backwards.held_out[::-1]) == model
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(model), type=FieldModel) == model
    assert pickle.loads(pickle.dumps(model)) == model


def test_without_examples_it_suggests_by_the_name_and_serves_nothing():
    learner = Learner({"type": "date"}, "launchDate")
    model = learner.train([])
    best = learner.guesses(note(1, "The hull was launched on June 2, 2019."))[0]
    assert best.value == "2019-06-02"
    assert best.is_served is False
    assert model.threshold is None
    assert "needs at least 8" in model.status


def test_evidence_points_into_the_right_document():
    learner, _ = taught("date")
    texts = ("---\nanswer: 2001-01-01\n---\nSee the log.\n", note(36, "The hull was launched on June 9, 2019."))
    evidence = evidence_for(learner.field, learner.guesses(*texts)[0], documents(*texts))
    assert evidence.value == "2019-06-09"
    assert evidence.words == "June 9, 2019"
    assert evidence.method == "learned"
    assert texts[1].split("\n")[evidence.line - 1] == "The hull was launched on June 9, 2019."
    assert evidence.quote == "The hull was launched on June 9, 2019."


@pytest.mark.parametrize("name", FIELDS)
def test_the_fields_of_receipts_are_learned_from_plain_text(name):
    learner = Learner(FIELDS[name], name, precision=0.8)
    made = receipts(60, seed=7)
    learner.train([learner.example(each.text, each.values[name]) for each in made[:40]])
    served = [(value, each.values[name]) for each in made[40:] for value in learner.served(each.text)]
    assert sum(key_of(learner.field, value) == key_of(learner.field, label) for value, label in served) >= 14


def drawn_page(number):
    """Its text has the labels first and the values after them, in any order. Only the boxes pair them."""
    chance = random.Random(number)
    labels = chance.sample(["Order", "Account", "Parcel", "Customer"], 4)
    ids = {label: f"K{chance.randrange(10**5)}-{chance.randrange(9)}" for label in labels}
    cells = [(label, 1000, row) for row, label in enumerate(labels)]
    cells += chance.sample([(ids[label], 4000, row) for row, label in enumerate(labels)], 4)
    page = parse_note("\n".join(words for words, _, _ in cells).encode())
    boxes = array("i")
    for word, (_, left, row) in zip(re.finditer(r"\S+", page.text), cells, strict=True):
        boxes.extend([*word.span(), 1, left, 1000 + 300 * row, left + 80 * len(word[0]), 1120 + 300 * row])
    page.boxes = boxes.tobytes()
    return Document(page, []), ids["Parcel"]


def test_a_label_is_found_by_its_place_on_the_page_whatever_the_order_of_the_text():
    learner = Learner({"type": "text"})
    pages = [
        (featurize(learner.type, [learner.field], [page])["answer"], id_) for page, id_ in map(drawn_page, range(35))
    ]
    learner.train([Example(features, [id_], [], False) for features, id_ in pages[:30]])
    for features, id_ in pages[30:]:
        assert [guess.value for guess in predict(learner.field, learner.model, features) if guess.is_served] == [id_]


def test_an_address_over_several_lines_leaves_out_the_column_beside_it():
    def form(n):
        rows = [f"Ship to:  {n + 3} {NAMES[n]} Road", f"          {NAMES[n - 5]} 4{n}07", "Carrier:  Post"]
        beside = [f"Order:   A-{n}9", f"Weight:  {n} kg", "Paid:    yes"]
        return "\n".join(left.ljust(36) + right for left, right in zip(rows, beside, strict=True))

    learner = Learner({"type": "text"})
    learner.train(
        [learner.example(form(n), f"{n + 3} {NAMES[n].upper()} ROAD, {NAMES[n - 5]} 4{n}07") for n in range(25)]
    )
    assert learner.served(form(30)) == [f"33 {NAMES[30]} Road {NAMES[25]} 43007"]


@pytest.mark.parametrize(
    ("spellings", "served"),
    [
        (["{day}/{month}/21"], ["2021-04-03"]),
        (["{month}/{day}/21"], ["2021-03-04"]),
        (["{day}/{month}/21", "{month}/{day}/21"], []),
        (["2021-{month}-{day}"], []),
    ],
)
def test_a_date_that_reads_two_ways_takes_the_order_that_the_examples_prove(spellings, served):
    learner = Learner({"type": "date"})
    examples = []
    for n in range(28):
        day = f"{n + 1:02}"
        month = f"{n % 7 + 3:02}"
        written = spellings[n % len(spellings)].format(day=day, month=month)
        examples.append(learner.example(f"{NAMES[n]}\nSold: {written}", f"2021-{month}-{day}"))
    learner.train(examples)
    assert learner.served("Oak\nSold: 03/04/21") == served
    assert "2021-03-04" in [guess.value for guess in learner.guesses("Sold: 03/04/21\nBack: 03/25/21")]
    assert "2021-04-03" not in [guess.value for guess in learner.guesses("Sold: 03/04/21\nBack: 03/25/21\n25/03/21")]


def bill(number, sign):
    return f"{NAMES[number]}\nPostage   {sign}{number + 2}.50\nTotal     {number + 40}.25\nItems     {number}"


def test_a_bare_amount_in_a_form_is_in_the_currency_that_the_form_names():
    learner = Learner({"type": "money", "currency": "any"})
    signs = [("€", "EUR"), ("£", "GBP")]
    learner.train([learner.example(bill(n, signs[n % 2][0]), f"{signs[n % 2][1]} {n + 40}.25") for n in range(25)])
    assert learner.served(bill(30, "£")) == ["GBP 70.25"]
    assert learner.served(bill(30, "")) == []
    learner = Learner({"type": "money", "currency": "USD"})
    learner.train([learner.example(bill(n, "$"), n + 40.25) for n in range(25)])
    assert learner.served(bill(30, "")) == [70.25]
    assert learner.served(bill(30, "€")) == []


def test_fewer_examples_state_a_lower_precision_in_a_wider_range():
    few = taught("date", 10)[0].model
    many = taught("date", 28)[0].model
    assert few.precision_range[0] < few.precision < many.precision < many.precision_range[1]
    assert few.precision_range[0] < min(many.precision_range[0], 0.79)
    assert f"(likely {few.precision_range[0]:.2f} to" in few.status


def test_importing_it_loads_no_numerical_library():
    code = "import sys, extractors.learned; sys.exit(bool({'numpy', 'scipy', 'sklearn'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_guessing_loads_no_scipy():
    code = "import sys, extractors.learned.guessing; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_any_signs_and_words_can_be_read():
    owner = entity_type(FIELDS)
    pieces = ["_x", "__", "a_b", "İ", "ß", "ﬁ", "²", "½", "&", "'", "“", "١٢", "窑", "🙂", "$", "1", ".", " ", "\n"]
    chance = random.Random(0)
    for _ in range(30):
        note = parse_note("".join(chance.choices(pieces, k=80)).encode())
        assert featurize(owner, list(owner.fields.values()), [Document(note, [])]).keys() == owner.fields.keys()
