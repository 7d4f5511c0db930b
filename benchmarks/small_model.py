"""Precision and recall of a model behind an endpoint on short deal passages, with the simple question or the usual one.

python -m benchmarks.small_model URL MODEL [--question usual] [--file FILE] [--cases 20] [--errors]

Beside the model's figures stand those of taking the last value in the passage that it would be shown, which needs no
model, and the model's on the fields that the rules leave empty, which are the only ones that an index asks it for.
"""

import argparse
import json
import os
import random
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from extractors.llm.claims import ENDPOINT, Ungrounded, claims_in, evidence_for, prose_to_read
from extractors.llm.endpoint import Endpoint, NoAnswer
from extractors.llm.grounding import readings_at
from extractors.llm.passages import Passages
from extractors.llm.question import ModelQuestion, question_for
from extractors.llm.simple_question import passage_for, simple_question, with_quote
from ontology_packs.fields import Field
from pipelines.stages.recipe import LLM_KEY_VARIABLE
from tests.support.entity_types import built_in_type
from tests.support.labelled_sets import DEAL_FIELDS, SENTENCES, sentence_cases
from tests.support.scoring import Score, served_values

MATTER = built_in_type("legal", "Matter")
FIELDS = [MATTER.fields[name] for name in DEAL_FIELDS]
TIMEOUT_SECONDS = 300
MAX_TOKENS = 300


def simple_answers(endpoint: Endpoint, passages: Passages) -> dict[str, Any]:
    answers = {}
    for field in FIELDS:
        if (position := passage_for(field, passages)) is not None:
            reply = ask(endpoint, simple_question(field, passages, position))
            answers[field.name] = with_quote(reply, field, passages, position) if reply else None
    return answers


def usual_answers(endpoint: Endpoint, passages: Passages) -> dict[str, Any]:
    return ask(endpoint, question_for(MATTER, FIELDS, passages.texts))


def ask(endpoint: Endpoint, question: ModelQuestion) -> dict[str, Any]:
    try:
        return dict(json.loads(endpoint.ask(question)))
    except NoAnswer as failure:
        if failure.endpoint_down:
            raise SystemExit(f"No answer: {failure}.") from None
        return {}


def grounded_value(field: Field, answer: Any, passages: Passages) -> Any:
    for claim in filter(None, claims_in(answer)):
        try:
            return evidence_for(field, claim, passages.note, passages.prose, ENDPOINT).value
        except Ungrounded:
            continue
    return None


def last_value(field: Field, passages: Passages) -> Any:
    position = passage_for(field, passages)
    readings = [] if position is None else readings_at(field, passages.prose, passages.spans[position])
    return readings[-1][1] if readings else None


def score_of(pairs: list[tuple[Any, Any]]) -> Score:
    """From pairs of a value and its label."""
    return Score(
        right=sum(value is not None and value == label for value, label in pairs),
        served=sum(value is not None for value, _ in pairs),
        stated=sum(label not in (None, "AMBIGUOUS") for _, label in pairs),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("--question", choices=("simple", "usual"), default="simple")
    parser.add_argument("--file", type=Path, default=SENTENCES.with_name("deal_passages_held_out.jsonl"))
    parser.add_argument("--cases", type=int, help="A seeded sample of this size.")
    parser.add_argument("--errors", action="store_true")
    arguments = parser.parse_args()
    endpoint = Endpoint(arguments.url, arguments.model, os.environ.get(LLM_KEY_VARIABLE), TIMEOUT_SECONDS, MAX_TOKENS)
    answers_for = simple_answers if arguments.question == "simple" else usual_answers
    cases = list(sentence_cases(arguments.file))
    random.Random(1).shuffle(cases)
    cases = cases[: arguments.cases]

    pairs = defaultdict(list)
    started = time.monotonic()
    for case in cases:
        # Without the heading that each case is given, which would name the field of the deal's value.
        prose = prose_to_read(case.note)
        heading = prose.index("\n")
        passages = Passages(case.note, " " * heading + prose[heading:])
        answers = answers_for(endpoint, passages)
        by_rules = served_values(case.note, MATTER)
        for field in FIELDS:
            label = case.labels[field.name]
            value = grounded_value(field, answers.get(field.name), passages)
            pairs["the model"].append((value, label))
            pairs["the last value, with no model"].append((last_value(field, passages), label))
            if field.name not in by_rules:
                pairs["the model, where rules give nothing"].append((value, label))
            if arguments.errors and value != label:
                print(f"{field.name}: {value}, not {label}, from {answers.get(field.name)} in {case.name}", flush=True)

    print(f"{arguments.model}, {arguments.question} question: {len(cases)} cases, {time.monotonic() - started:.0f} s")
    for name, found in pairs.items():
        score = score_of(found)
        counts = f"{score.right} right, {score.served} given, {score.stated} stated"
        print(f"{name}: precision {score.precision:.2f}, recall {score.recall:.2f} ({counts})")


if __name__ == "__main__":
    main()
