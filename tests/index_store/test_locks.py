"""The order in which the locks may be taken."""

import pytest

from index_store.disk.locks import Lock, LockOrderError, locked


def test_a_lock_taken_out_of_order_is_an_error(vault):
    with (
        locked(vault.locations, Lock.INDEXING),
        pytest.raises(LockOrderError, match="RECORDING must be taken before INDEXING"),
        locked(vault.locations, Lock.RECORDING),
    ):
        pass


def test_a_thread_may_take_again_a_lock_that_it_holds(vault):
    with locked(vault.locations, Lock.DECIDING), locked(vault.locations, Lock.INDEXING):  # noqa: SIM117
        with locked(vault.locations, Lock.DECIDING, seconds=0):
            assert (vault.index / "deciding.lock").exists()
