PROJECT = {
    "shop/__init__.py": "",
    "shop/fees.py": """
        def fee(total):
            if total < 0:
                raise ValueError("negative")
            return 495
        """,
    "shop/legacy.py": "def untested():\n    return 1\n",
    "tests/test_fees.py": "from shop.fees import fee\ndef test_fee(): assert fee(1) == 495\n",
}


def test_untested_changes_block_whatever_settings_the_patch_adds_until_tested(repo, check):
    settings = b"\xef\xbb\xbf[coverage:report]\r\n\r\nexclude_also =\r\n  def debug\r\n"
    repo.commit({**PROJECT, "setup.cfg": settings})
    repo.write({"shop/tools.py": "def debug():\n    return 1\n"})
    repo.edit("shop/fees.py", "return 495", "if total > 50:\n        return 0\n    return 495")
    repo.edit("shop/fees.py", '"negative")', '"below zero")  # pragma: no cover')
    repo.write({".coveragerc": "[run]\nomit = shop/*\n[report]\nexclude_also = return 0\n"})

    gate = check(repo, only="diff-coverage").gate("diff-coverage")

    assert [(f.path, f.line, f.message, f.blocking) for f in gate.findings] == [
        ("shop/fees.py", 3, "PARTIAL: no test runs lines 3, 5 in fee", True)
    ]

    more = """
        import pytest
        from shop.fees import fee

        def test_free():
            assert fee(99) == 0

        def test_refund():
            with pytest.raises(ValueError):
                fee(-1)
        """
    moved = {"shop/legacy.py": None, "shop/old.py": PROJECT["shop/legacy.py"]}
    repo.write({"tests/test_more.py": more, **moved})

    gate = check(repo, only="diff-coverage").gate("diff-coverage")

    assert (gate.status, gate.reason) == ("pass", "1 hunk: 1 EXECUTED")


def test_a_run_that_ends_early_measures_nothing(repo, check):
    repo.commit(PROJECT)
    repo.edit("shop/fees.py", "return 495", "__import__('os')._exit(0)")

    gate = check(repo, only="diff-coverage").gate("diff-coverage")

    assert (gate.status, gate.findings) == ("inconclusive", [])
