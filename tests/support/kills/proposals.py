"""Killing a server while it stores and publishes the values that an agent has proposed."""

import json
import sys

from index_store.stores.proposals import open_proposals
from tests.support.kills.checks import check_history, served_fields
from tests.support.kills.scenario import Scenario
from tests.support.vaults import Vault

_PARCELS = [f"Parcels/{number}.md" for number in range(40)]
_WEIGHTS = range(10, 30)  # each note states all of them, so that the agent can quote another in each round
_SCHEMA = "own.Parcel"
_PACK = """
objectTypes:
  Parcel:
    members: [{folder: Parcels}]
    fields:
      weight: {type: integer, description: The weight in grams.}
"""
_PROPOSING = """
import sys
from pathlib import Path
from index_store.disk.locations import locate
from ontovault.actions.reading.shapes import ProposalRequest
from ontovault.serving.service import Service

vault, index, request, sign = sys.argv[1:]
service = Service(locate(vault, index), print, allow_proposals=True)
reader = service.reader
import pipelines.publish.generation  # a server that has run for a while has it loaded
Path(sign).touch()
outcome = reader.propose(ProposalRequest.model_validate_json(request))
assert not outcome.refused, outcome.refused
"""


def _sentence(weight):
    return f"One scale showed {weight} grams."


class Proposing(Scenario):
    """One agent corrects all its earlier proposals in one call, so storing them deletes as well as adds."""

    name = "storing proposals"
    sign = "proposing.lock"

    def __init__(self, scratch, draw):
        super().__init__(Vault(scratch / self.name), _PACK, draw)
        text = "\n\n".join(map(_sentence, _WEIGHTS))
        self.vault.write({parcel: f"This is {parcel}.\n\n{text}\n" for parcel in _PARCELS})
        self._stored = dict.fromkeys(_PARCELS)

    def change(self):
        self._proposed = {}
        for parcel, last_weight in self._stored.items():
            self._proposed[parcel] = self.draw.choice([weight for weight in _WEIGHTS if weight != last_weight])
        proposals = [
            {"entityId": parcel, "field": "weight", "value": weight, "quote": _sentence(weight)}
            for parcel, weight in self._proposed.items()
        ]
        request = json.dumps({"schema": _SCHEMA, "reader": "agent", "proposals": proposals})
        return [
            sys.executable,
            "-c",
            _PROPOSING,
            self.vault.root,
            self.vault.index,
            request,
            self.vault.index / self.sign,
        ]

    def check_interrupted(self, was_killed):
        before = self._stored
        self._stored = self._read_store()
        served = self._served()
        if was_killed:
            assert self._stored in (before, self._proposed), "proposals were lost, or stored in part"
            assert served in (before, self._stored), "proposals were served in part, or before they were stored"
        else:
            assert served == self._stored == self._proposed, "accepted proposals are not served"

    def check_finished(self):
        assert self._served() == self._stored, "the next run does not serve what was stored"
        check_history(self.vault, _SCHEMA, "weight", first_values=dict.fromkeys(_PARCELS))

    def _read_store(self):
        with open_proposals(self.vault.locations) as store:
            proposals = store.since(0)
        weights = {proposal.entity_id: int(proposal.value) for proposal in proposals}
        assert len(weights) == len(proposals), "a corrected proposal is still stored"
        return {parcel: weights.get(parcel) for parcel in _PARCELS}

    def _served(self):
        return {parcel: fields.get("weight") for parcel, fields in served_fields(self.vault, _SCHEMA).items()}
