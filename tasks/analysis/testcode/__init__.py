"""Reads test code, without running it, to find out what each test checks.

The aim is that two tests which ask the same thing read the same, however they are written. These
two both become the claims `fee(10) == 5` and `fee(99) == 0`:

    def test_fee(self):                     @pytest.mark.parametrize("n, want", [(10, 5), (99, 0)])
        self.assertEqual(5, fee(10))        def test_fee(n, want):
        self.assertEqual(0, fee(99))            assert fee(n) == want

The modules, in the order in which they are used:

- `changes` is the entry point. It finds the tests that differ between two trees, and uses
  `import_graph` and `edits` to avoid reading those that cannot.
- `selection` and `collection` find a module's tests as pytest would.
- `rows` and `fixtures` work out the arguments of each case of a test.
- `tracing` follows each case through `interpreter`, and returns a `TracedTest`.
- `modules` parses test modules and resolves their imports.
- `symbolic` holds the values that all of them compute with.
"""
