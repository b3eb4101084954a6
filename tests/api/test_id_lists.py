"""`Encoding.ids` shares ready-made ints, which come in blocks and end somewhere."""

import sys

import pytest

import brisktok


def ids_of(id):
    encoding = brisktok.Tokenizer(brisktok.models.BPE()).encode("")
    encoding.pad(50, pad_id=id)
    return encoding.ids


@pytest.mark.parametrize("id", [0, 256, 1023, 1024, 70_000, 2**18 - 1, 2**18, 2**30, 2**32 - 1])
def test_every_id_has_its_value(id):
    assert ids_of(id) == ids_of(id) == [id] * 50


def test_dropped_lists_leave_no_ints_behind():
    def blocks_after(rounds):
        for _ in range(rounds):
            ids_of(70_000), ids_of(2**20)
        return sys.getallocatedblocks()

    before = blocks_after(2)
    assert blocks_after(500) - before < 500
