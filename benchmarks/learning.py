"""How well fields without rules are learned, as seen on the third of the contracts that is held out.

python -m benchmarks.learning curve FOLDER --fields values
python -m benchmarks.learning curve FOLDER --fields clauses --precision 0.8 --no-quotes
python -m benchmarks.learning queue FOLDER --fields clauses --precision 0.8 --seeds 5
"""

import argparse
import random
from collections import Counter
from statistics import mean, stdev
from typing import NamedTuple

from benchmarks.learning_data import FIELD_SETS, add_arguments, contracts, examples_of, line, score_of, tally
from extractors.learned import Example, FieldModel, predict, teaching_value, train
from ontology_packs.fields import Field
from tests.support.entity_types import entity_type

ALL = 1000
BATCH = 10


class Task(NamedTuple):
    field: Field
    taught: list[Example]
    unseen: list[Example]

    def shuffled(self, seed: int) -> list[Example]:
        return random.Random(seed).sample(self.taught, len(self.taught))

    def tried(self, examples: list[Example]) -> Counter[str]:
        model = train(self.field, examples)
        counts = Counter[str]()
        for example in self.unseen:
            served = [guess.value for guess in predict(self.field, model, example.features) if guess.is_served]
            counts.update(tally(self.field, served, example.values, model.precision))
        return counts

    def by_teaching(self, model: FieldModel, waiting: list[Example]) -> list[Example]:
        field = self.field
        return sorted(waiting, key=lambda each: -teaching_value(predict(field, model, each.features)))


def curve(tasks: list[Task], options: argparse.Namespace) -> None:
    for size in options.sizes:
        total = Counter[str]()
        gaps = []
        for task in tasks:
            draws = [task.tried(task.shuffled(seed)[:size]) for seed in range(1 if size == ALL else options.seeds)]
            gaps += [(d["promised"] / 1000 - d["right_answers"]) / d["answers"] for d in draws if d["answers"] >= 20]
            total.update(counts := sum(draws, Counter[str]()))
            if options.each:
                print(line(f"  {task.field.name}", counts))
        honest = f"{sum(abs(gap) <= 0.07 for gap in gaps)} of {len(gaps)} models within 0.07"
        print(line("all examples" if size == ALL else f"{size} examples", total), honest, sep="; ", flush=True)


def queue(tasks: list[Task], options: argparse.Namespace) -> None:
    """From ten random answers to fifty, ten at a time, in the queue's order and in a random one."""
    gains = []
    for seed in range(options.seeds):
        queued = Counter[str]()
        drawn = Counter[str]()
        for task in tasks:
            shuffled = task.shuffled(seed)
            answered = shuffled[:BATCH]
            waiting = shuffled[BATCH:]
            while len(answered) < 5 * BATCH:
                waiting = task.by_teaching(train(task.field, answered), waiting)
                answered = answered + waiting[:BATCH]
                waiting = waiting[BATCH:]
            queued.update(task.tried(answered))
            drawn.update(task.tried(shuffled[: 5 * BATCH]))
        print(line(f"seed {seed}, the queue", queued), line(f"seed {seed}, at random", drawn), sep="\n", flush=True)
        gains.append(score_of(queued).f1 - score_of(drawn).f1)
    print(f"The queue gains {mean(gains):+.3f} of F1, ± {stdev(gains) / len(gains) ** 0.5:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["curve", "queue"])
    add_arguments(parser)
    parser.add_argument("--sizes", type=int, nargs="+", default=(10, 20, 50, 100, ALL))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--each", action="store_true", help="show each field too")
    parser.add_argument("--no-quotes", action="store_true")
    parser.add_argument("--no-absences", action="store_true", help="as if keys without a value were left out")
    options = parser.parse_args()
    thing = entity_type(FIELD_SETS[options.fields], options.precision)
    labelled = contracts(options.folder)
    taught, unseen = (examples_of(thing, [c for c in labelled if c.is_held_out == held]) for held in (False, True))
    tasks = []
    for name, field in thing.fields.items():
        examples = [each._replace(quotes=[]) if options.no_quotes else each for each in taught[name]]
        if options.no_absences:
            examples = [each._replace(marks_absence=False) for each in examples if each.values]
        tasks.append(Task(field, examples, unseen[name]))
    (curve if options.what == "curve" else queue)(tasks, options)


if __name__ == "__main__":
    main()
