"""An agent adds a column and fills it, over MCP."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from ontovault.serving.mcp_server import build_server
from ontovault.serving.service import Service
from pipelines.stages.run import Run
from pipelines.update import update_facts
from tests.support.agents import list_tools, with_client
from tests.support.made_files import lines, pdf
from tests.support.notes import note

PACK = {
    "objectTypes": {
        "deal": {"members": [{"folder": "Deals"}], "attachments": True, "fields": {"owner": {"type": "text"}}}
    }
}
AUDIT = "The Buyer may inspect the Seller’s books — once a year."
FILLER = "".join(
    f"Section {number}. The goods of lot {number} travel by road and arrive on time.\n\n" for number in range(900)
)


class Agent:
    def __init__(self, vault, **options):
        self.server = build_server(Service(vault.locations, print, **({"allow_proposals": True} | options)))

    def use(self, action):
        return with_client(self.server, action)

    def call(self, tool, **arguments):
        result = self.use(lambda client: client.call_tool(tool, {"schema": "market.deal", **arguments}))
        assert not result.is_error, result.content
        return result.structured_content

    def add(self, name="audit", kind="boolean", description="May a party inspect the books?"):
        self.call("add_field", name=name, type=kind, description=description)
        return self

    def unread(self, **arguments):
        return [found["entityId"] for found in self.call("next_reading", fields=["audit"], **arguments)["documents"]]

    def propose(self, entity_id, value, quote=None, field="audit"):
        proposal = {"entityId": entity_id, "field": field, "value": value, "quote": quote}
        return [refusal["reason"] for refusal in self.call("propose_values", proposals=[proposal])["refused"]]


@pytest.fixture
def deals(vault):
    files = {
        "Deals/a.md": note(f"{AUDIT} The fee is $5,000.", owner="Ada"),
        "Deals/b.pdf": pdf(lines("A supply agreement."), lines("The Buyer may audit the plant.")),
    }
    return vault.publish(files, packs=[vault.pack(PACK)])


def audit(vault, entity_id="Deals/a.md"):
    field = vault.explain(entity_id, "audit")
    return field.value, field.confidence


def test_the_tools_and_the_prompt_need_the_flag(deals):
    closed = Agent(deals, allow_proposals=False)
    opened = Agent(deals)
    without_flag = {tool.name for tool in list_tools(closed.server).tools}
    with_flag = {tool.name for tool in list_tools(opened.server).tools}
    assert with_flag - without_flag == {"add_field", "next_reading", "propose_values"}
    prompt = opened.use(lambda client: client.get_prompt("ask_every_document", {"question": "Who audits?"}))
    assert "Who audits?" in prompt.messages[0].content.text


def test_a_question_becomes_a_column_with_pages_and_no_file_in_the_vault(deals):
    before = sorted(deals.root.rglob("*"))
    agent = Agent(deals).add()
    reading = agent.call("next_reading", fields=["audit"])
    assert reading["remaining"] == 2
    assert [passage["page"] for passage in reading["documents"][1]["passages"]] == [1, 2]
    assert agent.propose("Deals/b.pdf", True, "may audit  the\nplant") == []
    [hit] = deals.query(["audit=true"], schema="deal", confidenceMinimum="INFERRED").hits
    assert hit.confidence == "INFERRED"
    assert hit.extraction_method == "llm"
    assert hit.evidence["audit"].page == 2
    assert deals.explain("Deals/b.pdf", "audit").evidence[0].rule == "agent"
    assert sorted(deals.root.rglob("*")) == before


@pytest.mark.parametrize("value", [None, False])
def test_what_was_not_found_does_not_come_up_again_for_any_agent(deals, value):
    assert Agent(deals).add().propose("Deals/a.md", value) == []
    assert Agent(deals).unread() == ["Deals/b.pdf"]
    assert audit(deals)[0] == value
    assert "not found in what was read" in deals.explain("Deals/a.md", "audit").why


def test_typographic_marks_do_not_matter_in_a_proposal_or_a_decision(deals):
    assert Agent(deals).add().propose("Deals/a.md", True, "the Seller's books - once") == []
    deals.decide("Deals/a.md", "audit", True, quote="Seller's books--once")
    assert deals.explain("Deals/a.md", "audit").evidence[0].quote == "Seller’s books — once"


@pytest.mark.parametrize(
    ("entity_id", "field", "value", "quote", "advice"),
    [
        ("Deals/a.md", "audit", True, None, "needs a quote"),
        ("Deals/a.md", "audit", True, "The Buyer may … books", "unbroken run"),
        ("Deals/a.md", "audit", "perhaps", AUDIT, "neither true nor false"),
        ("Deals/a.md", "fee", 6000, "The fee is $5,000", "gives 5000"),
        ("Deals/a.md", "owner", "Buyer", "The Buyer", "declared or decided"),
        ("Deals/a.md", "audits", True, AUDIT, "Did you mean 'audit'"),
        ("Deals/c.md", "audit", True, AUDIT, "No entity"),
    ],
)
def test_a_refusal_says_how_to_mend_it(deals, entity_id, field, value, quote, advice):
    [reason] = Agent(deals).add().add("fee", "money").propose(entity_id, value, quote, field)
    assert advice in reason


def test_a_proposal_outlasts_a_rebuild_a_property_edit_and_a_rename(deals):
    Agent(deals).add().propose("Deals/a.md", True, AUDIT)
    deals.locations.cache.unlink()
    deals.locations.database.unlink()
    (deals.root / "Deals/a.md").rename(deals.root / "Deals/moved.md")
    assert audit(deals.publish(), "Deals/moved.md") == (True, "INFERRED")
    shutil.move(deals.root / "Deals/moved.md", deals.root / "Deals/a.md")
    deals.publish({"Deals/a.md": note(f"{AUDIT} The fee is $5,000.", owner="Bo", shelf=2)})
    assert deals.explain("Deals/a.md", "audit").evidence[0].line == 5


def test_a_proposal_goes_with_its_text_or_its_question(deals):
    agent = Agent(deals).add()
    agent.propose("Deals/a.md", True, AUDIT)
    agent.propose("Deals/b.pdf", False)
    deals.publish({"Deals/a.md": f"{AUDIT} That right is waived."})
    assert audit(deals) == (None, None)
    assert agent.unread() == ["Deals/a.md"]
    assert agent.add(description="Is there an audit?").unread() == ["Deals/a.md", "Deals/b.pdf"]


def test_an_answer_about_a_text_that_has_changed_since_it_was_shown_is_refused(deals):
    agent = Agent(deals).add()
    agent.unread()
    deals.write({"Deals/a.md": "Something else."})
    assert "has changed" in agent.propose("Deals/a.md", False)[0]


def test_an_agent_corrects_itself_and_two_that_differ_conflict(deals):
    first = Agent(deals).add("side", "text")
    for value in ("Seller", "Buyer"):
        first.propose("Deals/a.md", value, AUDIT, "side")
    assert deals.explain("Deals/a.md", "side").confidence == "INFERRED"
    Agent(deals).propose("Deals/a.md", "Seller", AUDIT, "side")
    assert deals.explain("Deals/a.md", "side").confidence == "AMBIGUOUS"


def test_an_agent_is_told_when_its_correction_does_not_count_and_how_to_make_it_count(deals):
    def propose(value, quote=None, **options):
        proposal = {"entityId": "Deals/a.md", "field": "audit", "value": value, "quote": quote}
        return Agent(deals).call("propose_values", proposals=[proposal], **options)["notes"]

    Agent(deals).add()
    assert propose(True, AUDIT, reader="ada") == []
    assert "still given" in propose(False)[0]
    assert len(deals.explain("Deals/a.md", "audit").evidence) == 1
    assert propose(False, reader="ada") == []
    assert audit(deals) == (False, "INFERRED")


def test_a_field_that_is_added_while_a_server_takes_up_its_pack_stays(deals):
    Agent(deals).add()
    update_facts(Run(deals.locations), [deals.pack(PACK)])
    assert Agent(deals).unread() == ["Deals/a.md", "Deals/b.pdf"]


def test_two_agents_at_once_lose_nothing(deals):
    deals.publish({f"Deals/{number}.md": f"Deal {number}. {AUDIT}" for number in range(6)})

    def work(start):
        agent = Agent(deals).add()
        return [agent.propose(f"Deals/{number}.md", True, AUDIT) for number in range(start, 6, 2)]

    with ThreadPoolExecutor() as pool:
        for refusals in pool.map(work, [0, 1]):
            assert refusals == [[], [], []]
    assert deals.query(["audit=true"], schema="deal", confidenceMinimum="INFERRED").filtered_entities == 6


def test_a_whole_reading_comes_in_parts_and_ends(deals):
    hidden = "Ledgers lie open to the purchaser."
    agent = Agent(deals.publish({"Deals/a.md": FILLER + hidden})).add()
    agent.propose("Deals/b.pdf", True, "may audit")
    seen = []
    for whole in (False, True):
        while documents := agent.call("next_reading", fields=["audit"], whole=whole)["documents"]:
            seen.append(any(hidden in passage["text"] for passage in documents[0]["passages"]))
            agent.propose("Deals/a.md", False)
    assert seen == [False, False, True]
    assert deals.explain("Deals/a.md", "audit").passed_over[0].reason.endswith("the whole text")


def test_filters_choose_the_documents_and_name_the_undecided(deals):
    reading = Agent(deals).add().call("next_reading", filters={"owner": {"eq": "Ada"}})
    assert reading["remaining"] == 1
    assert "1 are left out" in reading["notes"][-1]
