"""Matches the base's checks with the candidate's, and names what was lost.

Suppose that a patch renames a test and edits it:

    def test_fee():                         def test_small_fee():
        assert fee(10) == 5                     assert fee(10) >= 0
        assert fee(99) == 0                     if FULL: assert fee(99) == 0

1. `matching` pairs each old check with the new check that took its place, in whichever test. Here
   both find one in `test_small_fee`, which makes that test the successor of `test_fee`.
2. For each pair, `claim_changes` compares what is claimed. `>= 0` does not imply `== 5`, so the
   first pair is `assertion-loosened`. It asks `strength` which claim implies which, `differences`
   whether the input changed, and `source_changes` whether the test only follows a rename.
   `labels` excuses a test whose made-up keys were exchanged throughout.
3. `guards` compares the conditions. `if FULL` is new, so the second pair is `assertion-stranded`.
4. `losses` writes one finding for each test and kind of loss. An old check without a partner is
   `assertion-removed`.
"""
