"""A drafted pack finds a vault's kinds of notes, and claims and reads them when it is indexed."""

import random
import re
from collections import Counter

import frontmatter
import pytest
import yaml

from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource
from pipelines.drafting import draft_pack
from tests.support.examples import EXAMPLES
from tests.support.notes import note
from tests.support.vaults import Vault

# Each kind's folder, its own tag, and its keys. The last key is often left out.
KINDS = {
    "book": ("Library/Books", "", "author pages rating isbn"),
    "film": ("Library/Films", "", "director runtime rating year"),
    "game": ("Library", "", "platform hours rating studio"),
    "person": ("People", "", "email phone birthday employer"),
    "day": ("Journal/{year}", "", "mood sleep steps"),
    "meeting": ("Work/{client}", "", "attendees date project room"),
    "invoice": ("Work/{client}", "", "amount due project paid"),
    "project": ("Work", "", "owner status due budget"),
    "recipe": ("Notes", "recipe", "servings cuisine minutes"),
    "plant": ("Notes", "garden/plant", "species watering light"),
    "trip": ("Notes", "", "destination start end budget"),
    "workout": ("Notes", "", "exercise sets reps date"),
    "paper": ("Notes", "", "author doi journal year"),
    "wine": ("", "", "grape vintage rating region"),
    "quote": ("", "", "speaker source topic"),
    "course": ("", "course", "teacher credits term"),
    "device": ("Inbox", "", "serial warranty price"),
    "subscription": ("Inbox", "", "renewal cycle price vendor"),
}


def drafted(vault):
    text = draft_pack(vault.locations)
    vault.publish(packs=[vault.pack(text, "mine.yaml")])
    counts = {name: int(count) for name, count in re.findall(r"^  '?([\w-]+)'?:  # notes: (\d+)", text, re.MULTILINE)}
    members = {name: [hit.path for hit in vault.query(schema=f"mine.{name}", limit=999).hits] for name in counts}
    assert {name: len(paths) for name, paths in members.items()} == counts
    return text, members


@pytest.mark.parametrize("seed", range(3))
def test_every_kind_is_found_and_no_stray_tag(vault, seed):
    chance = random.Random(seed)
    kind_of = {}
    for kind, (folder, tag, keys) in KINDS.items():
        for _ in range(chance.randint(4, 14)):
            place = folder.format(year=chance.choice([2030, 2031]), client=chance.choice(["Acme", "Brine"]))
            path = f"{place}/n{len(kind_of)}.md".lstrip("/")
            own = keys.split()
            if chance.random() < 0.4:
                own.pop()
            own.append("created")
            if chance.random() < 0.5:
                own.append("modified")
            if chance.random() < 0.05:
                own.append("pinned")
            tags = [f"#{name}" for name in (tag, chance.choice(["todo", "idea", "", ""])) if name]
            vault.write({path: note(" ".join(tags), **dict.fromkeys(own, len(kind_of)))})
            kind_of[path] = kind
    text, members = drafted(vault.write({"Loose.md": "Words. #todo", "Odd.md": note(colour="red")}))
    found = [Counter(kind_of[path] for path in paths) for paths in members.values()]
    assert sorted(kind for kinds in found for kind in kinds) == sorted(KINDS)
    assert len(found) == len(KINDS)
    assert sum(map(len, members.values())) == len(kind_of)
    assert {"recipe", "plant", "Books", "Journal"} < members.keys()
    assert '#   "Loose.md"' in text
    assert '#   "Odd.md"' in text


def test_lists_of_links_and_nested_keys_are_read(vault):
    vault.write({f"Projects/{name}.md": note(owner=name) for name in "ab"})
    for at in range(3):
        head = f"---\nsize:\n  unit: cm\n  box:\n    width: 1{at}\nparts:\n- name: lid\n- name: cup{at}\n---\n"
        vault.write({f"Pots/{at}.md": f"{head}Projects:: [[a]], [[b]]"})
    drafted(vault)
    [hit] = vault.query(["sizeBoxWidth>11"], schema="mine.Pots").hits
    assert hit.fields["Projects"] == ["Projects/a.md", "Projects/b.md"]
    assert hit.fields["partsName"] == ["lid", "cup2"]
    lines = [item.line for name in ("sizeBoxWidth", "partsName") for item in vault.explain("Pots/2.md", name).evidence]
    assert lines == [5, 7, 8]
    assert vault.findings() == []


def test_the_command_says_what_it_left_out(vault):
    vault.write({"a.md": note(type="pot", größe=1), "b.md": "Words."})
    assert 'Left out for having no properties: 1, such as "b.md"' in vault.run("pack", "infer", "--json").stderr


@pytest.mark.parametrize("name", ["vaults/kepano", "dataview/vault"])
def test_a_public_vault_is_claimed_as_drafted(shared, tmp_path, name):
    assert len(drafted(Vault(tmp_path, shared / name))[1]) >= 4


def bill(number):
    return f"Bill no: B-{number}\nVendor: Shop {'ABC'[number % 3]}\nIssued: 0{number}/2{number}/2026\nAmount: ${number}0.50\nThanks."


@pytest.mark.parametrize("folder", ["Bills/", ""])
def test_a_folder_of_documents_gets_a_field_for_each_shared_label(vault, folder):
    vault.write({f"{folder}{number}.txt": bill(number) for number in range(1, 6)})
    vault.publish(packs=[vault.pack(draft_pack(vault.locations), "mine.yaml")])
    hits = vault.query(schema=folder.strip("/") or "Document", confidenceMinimum="INFERRED").hits
    assert hits[0].fields == {"amount": 10.5, "billNo": "B-1", "issued": "2026-01-21", "vendor": "Shop B"}


def test_contracts_are_offered_where_they_fit_and_not_for_invoices(shared, vault):
    for source, folder in (("cuad-pdf", "Signed"), ("invoices", "Orders")):
        vault.write(
            {f"{folder}/{file.name}": file.read_bytes() for file in sorted((shared / source).rglob("*.pdf"))[:5]}
        )
    draft = yaml.safe_load(draft_pack(vault.locations))
    assert draft["extends"] == "contracts"
    assert draft["objectTypes"]["Contract"]["members"] == [{"folder": "Signed"}]


def test_a_draft_has_the_types_that_the_values_show(vault):
    for number in range(6):
        properties = {"Share of clay": f"{number}%", "cost": f"${number}k", "fired": "2031-03-09", "zip": "01234"}
        state = ["wet", "dry"][number % 2]
        vault.write(
            {f"p{number}.md": note(type="pot", state=state, kiln='"[[k0]]"', glazed="true", größe=number, **properties)}
        )
    vault.write({f"Kilns/k{number}.md": note(colours="[red, blue]") for number in range(2)})
    catalog = load_catalog((PackSource("draft.yaml", draft_pack(vault.locations)),))
    assert {name: field.spec.type for name, field in catalog.types["pot"].fields.items()} == {
        "state": "enum",
        "kiln": "reference",
        "glazed": "boolean",
        "groE": "number",
        "ShareOfClay": "percent",
        "cost": "money",
        "fired": "date",
        "zip": "text",
    }
    vault.publish(packs=[vault.pack(draft_pack(vault.locations), "draft.yaml")])
    assert vault.ids(["kiln.colours=red", "groE>4"], schema="draft.pot") == ["p5.md"]
    assert vault.findings() == []


def test_the_example_library_drafts_cleanly(tmp_path):
    vault = Vault(tmp_path, EXAMPLES / "library")
    vault.publish(packs=[vault.pack(draft_pack(vault.locations), "shelf.yaml")])
    assert vault.ids(["by.born>1980", "rating>=7"], schema="shelf.Books") == ["Books/Nine Bridges.md"]


def test_a_public_vault_answers_as_its_files_read(shared, tmp_path):
    vault = Vault(tmp_path, shared / "vaults/kepano")
    vault.publish(packs=[vault.pack(draft_pack(vault.locations), "mine.yaml")])
    files = {f"References/{file.name}": frontmatter.load(file) for file in (vault.root / "References").glob("*.md")}
    liked = [
        path
        for path, keys in files.items()
        if {"[[Movies]]", "[[Books]]"} & set(keys.get("categories", ())) and (keys.get("rating") or 0) >= 7
    ]
    found = vault.ids(["categories in Movies,Books", "rating>=7"], orderBy=[{"field": "year", "direction": "desc"}])
    assert liked
    assert found == sorted(liked, key=lambda path: -files[path]["year"])
    assert sorted(found) == sorted(
        path for kind in ("Movies", "Books") for path in vault.ids(["rating>=7"], objectType=kind)
    )
    for group in vault.query(folder="References", aggregate={"groupBy": "categories"}).groups:
        name = group.key["categories"]
        assert group.count == sum(
            f"[[{name}]]" in n.get("categories", ()) or not (name or n.get("categories")) for n in files.values()
        )
