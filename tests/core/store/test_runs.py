import pytest

from patchgate.core.errors import UsageError
from patchgate.core.models.report import BaseReport, BatchReport
from patchgate.core.store import open_store
from patchgate.core.store.runs import exists, load_batch, save_batch


def batch(id, **fields):
    context = {"created": "", "repository": "", "baseline": None, "environment": None}
    base = BaseReport(name="main", commit=None)
    return BatchReport(batch=id, base=base, reports=[], refused=[], **context, **fields)


@pytest.fixture
def store(tmp_path):
    store = open_store(str(tmp_path))
    for saved in (batch("ab12"), batch("ab34"), batch("ff00", schema=2)):
        save_batch(store, saved)
    return store


def test_the_start_of_an_id_is_enough(store):
    assert load_batch(store, "ab1") == batch("ab12")


def test_a_whole_id_costs_one_read_and_no_listing(store, monkeypatch):
    save_batch(store, batch("c" * 12))
    asked, read = [], store.objects.read
    monkeypatch.setattr(store.objects, "read", lambda key: asked.append(key) or read(key))
    monkeypatch.setattr(store.objects, "listing", None)

    assert load_batch(store, "c" * 12) == batch("c" * 12)
    assert len(asked) == 1
    assert not exists(store, "batch", "d" * 12)


@pytest.mark.parametrize(
    ("id", "said"),
    [
        ("ab", "2 ids start"),
        ("cd", "holds no batch"),
        ("d" * 12, "holds no batch"),
        ("../f", "holds no"),
        ("ff", "format 2"),
    ],
)
def test_an_id_that_names_no_one_readable_batch_is_refused(store, id, said):
    with pytest.raises(UsageError, match=said):
        load_batch(store, id)
