"""Attachments that move, also while they wait to be read."""

import os

import pytest

from pipelines.stages import jobs
from pipelines.stages.run import Run
from pipelines.update import catch_up, update_facts

LAW = "This Agreement is governed by the laws of the State of {}."


def laws(vault):
    hits = vault.query(schema="Contract", confidenceMinimum="INFERRED").hits
    return {hit.entity_id: hit.fields.get("governingLaw") for hit in hits}


@pytest.mark.parametrize("final_name", ["Old", "New"])
def test_attachments_whose_folder_moves_while_they_wait_are_read(vault, final_name):
    vault.write({"Contracts/Old/a.txt": LAW.format("Ohio")})
    update_facts(Run(vault.locations, direct=True), ["contracts"])
    (vault.root / "Contracts/Old").rename(vault.root / "Contracts/Away")
    catch_up(Run(vault.locations, direct=True), jobs.SLOW_FACTS)
    (vault.root / "Contracts/Away").rename(vault.root / "Contracts" / final_name)
    assert laws(vault.publish()) == {f"Contracts/{final_name}/a.txt": "Ohio"}


def test_a_new_file_with_an_old_ones_inode_size_and_time_is_read_for_itself(vault):
    vault.publish({"Contracts/a.txt": LAW.format("Ohio")}, packs=["contracts"])
    status = (vault.root / "Contracts/a.txt").stat()
    file = (vault.root / "Contracts/a.txt").rename(vault.root / "Contracts/b.txt")
    file.write_text(LAW.format("Utah"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert laws(vault.publish()) == {"Contracts/b.txt": "Utah"}


def test_a_renamed_attachment_keeps_its_values_in_the_quick_generation(vault):
    vault.publish({"Contracts/a.txt": LAW.format("Ohio")}, packs=["contracts"])
    (vault.root / "Contracts/a.txt").rename(vault.root / "Contracts/b.txt")
    update_facts(Run(vault.locations))
    assert laws(vault) == {"Contracts/b.txt": "Ohio"}
