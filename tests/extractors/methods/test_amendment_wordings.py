"""What the built-in rules read in an amendment or a termination."""

import pytest

from extractors.parsing.parser import parse_note
from extractors.patterns import extract_patterns
from ontology_packs.loading import load_catalog
from ontology_packs.sources import read_pack
from pipelines.publish.resolving.amending import pass_over_old_values

NOTICE = "renewalNoticeDays"


def read(text):
    [entity_type] = load_catalog((read_pack("contracts"),))
    extraction = extract_patterns(parse_note(text.encode()), entity_type)
    pass_over_old_values(entity_type, extraction)
    values = {}
    for item in extraction.evidence:
        values.setdefault(item.field, []).append(item.value)
    return values


WORDINGS = [
    ("The non-renewal notice period is amended by replacing sixty (60) days with one hundred twenty (120) days.", NOTICE, 120),
    ("The notice period in Section 3.2 is hereby increased from 60 days to 120 days.", NOTICE, 120),
    ('Section 3 (Notice of Renewal) is amended by deleting "60 days" and inserting "90 days" in its place.', NOTICE, 90),
    ("The notice period is amended by substituting ninety (90) days for sixty (60) days.", NOTICE, 90),
    ("The notice period is amended so that the reference to 60 days is replaced with 45 days.", NOTICE, 45),
    ("The notice required to prevent renewal shall be 120 days instead of sixty (60) days.", NOTICE, 120),
    ("Section 8 is deleted and replaced with: Either party may prevent renewal by giving 90 days' written notice.", NOTICE, 90),
    ("Termination Agreement\n\nEffective as of June 30, 2026, the Supply Agreement is terminated.", "terminatedOn", "2026-06-30"),
    ("This Lease is made on May 1, 2020. The Supply Agreement is hereby terminated effective May 1, 2020.", "terminatedOn", None),
    ("The notice period for termination for breach is changed to 10 days.", NOTICE, None),
    ("The payment terms are amended by replacing sixty (60) days with ninety (90) days.", NOTICE, None),
    ("The Term is extended until December 31, 2028.", "expirationDate", "2028-12-31"),
    ("The Agreement expires on June 30, 2025. The Term is hereby extended from June 30, 2025 to June 30, 2027.", "expirationDate", "2027-06-30"),
    ("The parties agree to extend the term of the Agreement through March 31, 2029.", "expirationDate", "2029-03-31"),
    ("The Term may be extended until December 31, 2028.", "expirationDate", None),
    ("The Initial Term is changed from three (3) years to five (5) years.", "termMonths", 60),
    ("The renewal term is amended by replacing one (1) year with two (2) years.", "renewalTermMonths", 24),
    ("The governing law is changed from New York to Delaware.", "governingLaw", "Delaware"),
    ("This Amendment is made on May 1, 2024 and takes effect on July 1, 2024.", "effectiveDate", "2024-07-01"),
    ("Notice of Termination\n\nThe Supply Agreement dated March 1, 2020 will terminate on June 30, 2026.", "terminatedOn", "2026-06-30"),
    ("May 4, 2026\n\nWe hereby terminate our Supply Agreement dated March 1, 2020, effective June 30, 2026.", "terminatedOn", "2026-06-30"),
    ("May 4, 2026\n\nWe hereby terminate the Supply Agreement dated March 1, 2020 with immediate effect.", "terminatedOn", "2026-05-04"),
    ("We hereby terminate the Supply Agreement dated March 1, 2020 with immediate effect.", "terminatedOn", None),
    ("This Termination Agreement is made as of May 4, 2026. The Supply Agreement dated as of March 1, 2020 is hereby terminated as of the date hereof.", "terminatedOn", "2026-05-04"),
    ("This Agreement shall terminate on June 30, 2026.", "terminatedOn", None),
    ("The Agreement will terminate on June 30, 2026.", "terminatedOn", None),
    ("This Agreement is made today. The Prior Agreement is hereby terminated as of June 30, 2026.", "terminatedOn", None),
    ("If the Agreement is terminated on June 30, 2026, a fee is due.", "terminatedOn", None),
    ("We hereby terminate our Cold Storage Agreement with Alder Foods, Inc. dated 1 March 2020.", "originalDate", "2020-03-01"),
    ("This Supply Agreement is made under that certain Master Agreement dated March 1, 2020.", "originalTitle", None),
]  # fmt: skip


@pytest.mark.parametrize(("text", "field", "value"), WORDINGS)
def test_the_wording_of_amendments_and_terminations(text, field, value):
    assert read(text).get(field) == (None if value is None else [value])
