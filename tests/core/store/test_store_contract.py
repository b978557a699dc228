"""What a folder and S3 must both do."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from patchgate.core.errors import UsageError
from patchgate.core.patch.tree import File
from patchgate.core.store import StoreDamaged, open_store
from patchgate.core.store.files import get_files, put_files


def overwrite(store, key, data):
    store.objects.delete(key)
    store.objects.create(key, data)


def test_a_record_comes_back_as_it_was_written(store):
    value = {"text": "caf\u00e9\n\udcff", "numbers": [1, 2.5], "nothing": None}

    assert store.put_record("a/b.json", value)

    assert store.get_record("a/b.json") == value
    assert store.get_record("a/other.json") is None


def test_exactly_one_of_several_writers_wins(store):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda writer: store.put_record("race.json", writer), range(8)))

    assert won.count(True) == 1
    assert store.get_record("race.json") == won.index(True)


def test_any_changed_byte_of_a_record_is_detected(store):
    store.put_record("record.json", [1])
    sound = store.objects.read("record.json")

    for at in range(len(sound)):
        overwrite(store, "record.json", sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
        with pytest.raises(StoreDamaged):
            store.get_record("record.json")


def test_one_record_cannot_stand_in_for_another(store):
    store.put_record("harmless.json", "pass")
    store.objects.create("harmful.json", store.objects.read("harmless.json"))

    with pytest.raises(StoreDamaged):
        store.get_record("harmful.json")


def test_a_blob_is_stored_as_it_is_and_checked_when_read(store):
    key = store.put_blob("blobs", b"whole", ".bin")
    assert store.objects.read(key) == store.get_blob(key) == b"whole"

    overwrite(store, key, b"who")
    with pytest.raises(StoreDamaged, match="does not match"):
        store.get_blob(key)

    store.objects.delete(key)
    with pytest.raises(StoreDamaged, match="is missing"):
        store.get_blob(key)


def test_keys_are_listed_by_prefix_and_deleted_by_folder(store):
    for key in ("runs/ab.json", "runs/ac/deep.json", "runs/b.json", "runs2/ab.json"):
        store.put_record(key, 1)

    assert store.objects.keys("runs/a") == ["runs/ab.json", "runs/ac/deep.json"]

    store.delete_folder("runs")
    assert store.objects.keys("runs/") == []
    assert store.objects.keys("runs2/") == ["runs2/ab.json"]


def test_listing_goes_past_a_thousand_objects(store):
    keys = [f"many/{number:04}" for number in range(1001)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: store.objects.create(key, b""), keys))

    assert store.objects.keys("many/") == keys


def test_files_keep_their_modes_deletions_and_odd_names(store):
    files = {
        "run me.sh": File(b"#!/bin/sh\r\n", "executable"),
        "latin-\udce9.txt": File(b"\xff\x00"),
        "link": File(b"../elsewhere", "link"),
        "gone.py": None,
    }

    assert get_files(store, put_files(store, "patches/one", files)) == files


def test_a_newer_format_is_refused(store):
    overwrite(store, "format.json", b'{"format": 2}')

    with pytest.raises(UsageError, match="has format 2, and this patchgate reads up to format 1"):
        open_store(store.url)
