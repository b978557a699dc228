"""The Markdown leads with the witness, and gives a patch no voice of its own."""

import ast
import re

import pytest
from fixtures.reports import CONTEXT, ODD, boundary_report, flooded_report, odd_report
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from patchgate.core.models.report import BatchReport, Report
from patchgate.tasks.report.views.pull_request import render_batch_markdown, render_markdown
from patchgate.tasks.report.views.quoting import quote_block, quote_code, quote_prose

PARSER = MarkdownIt().enable(["table", "strikethrough"])
PIECES = [
    *(
        "`",
        "```",
        "~~~",
        "\\",
        "|",
        "\n",
        "\r",
        " ",
        "    ",
        "*",
        "_",
        "$",
        "1.",
        "- ",
        "# ",
        ">>>",
    ),
    *("<b>", "</details>", "<!--", "&amp;", "[a](b)", "![a](b)", "www.a.org", "https://a.org/1"),
    *("@team", "#12", "GH-12", "!12", "deadbeef", ":tada:", "fixes ", "Closes: ", "/merge", "word"),
]
OWN_HTML = re.compile(r"<details><summary>[\w ]+</summary>\n|</details>\n")
ACTIVE = re.compile(r"[@#!<>&$\\`*_|\[~/]|www\.|GH-|\bdeadbeef\b|:tada:")
CLOSES = re.compile(r"\b(fixes|closes):?\s+(#\d|GH-\d|https:)", re.IGNORECASE)


def test_the_verdict_and_the_witness_come_first_and_the_rest_is_folded():
    from_its_file = Report.model_validate(boundary_report().model_dump())

    above, folded = render_markdown(from_its_file).split("<details>")[:2]

    assert above.startswith("## patchgate: BLOCK\n")
    assert "### What blocks\n\n- `ship.py:2` — `is_free(50)`: was `True`, now `False`\n" in above
    assert "| differential | BLOCK |" in above
    assert [token.content for token in PARSER.parse(folded) if token.type == "fence"] == [
        "print(is_free(50))\n",
        "True\n",
        'patchgate accept 01234567 7f3a --reason "..."\n',
    ]


def test_no_accept_command_is_offered_for_what_it_cannot_lift():
    report = boundary_report().model_copy(update={"acceptable": []})

    assert "patchgate accept" not in render_markdown(report)


@settings(max_examples=150, deadline=None, database=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
@example(ODD)
@example("fixes\n#12\n/merge\n```\n@team")
@example("a \\| @team")
@example("`a`` @team ``b`")
def test_a_patch_s_text_is_never_more_than_text(text):
    def render(text):
        report = odd_report(text)
        refused = [{"name": text, "error": "", "cause": text, "remedy": text}]
        batch = BatchReport(batch="b", reports=[report], refused=refused, **CONTEXT)
        return render_markdown(report), render_batch_markdown(batch)

    def count_headings(markdown):
        return sum(token.type == "heading_open" for token in PARSER.parse(markdown))

    for markdown, headings in zip(render(text), map(count_headings, render("plain")), strict=True):
        blocks = PARSER.parse(markdown)
        inline = [child for token in blocks for child in token.children or ()]
        assert {token.type for token in inline} <= {"text", "code_inline"}
        assert not any(ACTIVE.search(token.content) for token in inline if token.type == "text")
        assert all(OWN_HTML.fullmatch(t.content) for t in blocks if t.type == "html_block")
        assert count_headings(markdown) == headings
        assert not any(token.type == "ordered_list_open" for token in blocks)
        assert not CLOSES.search(markdown)
        assert all(line.isprintable() and line[:1] != "/" for line in markdown.split("\n"))


@pytest.mark.parametrize(
    "text", ["fixes #12", "Closed: a/b#3", "resolves issue #4", "fix https://a.org/issues/5"]
)
def test_a_disarmed_closing_keyword_is_still_the_same_python_string(text):
    for shown in (quote_code(repr(text), 100), quote_block(repr(text), "")):
        assert text not in shown
        assert ast.literal_eval(shown.strip("` \n")) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("1 change in 4,694 compared calls", "1 change in 4,694 compared calls"),
        ("no test runs line 16 in express_fee", "no test runs line 16 in `express_fee`"),
        ("f(a, b): was True, now False", "`f(a, b):` was True, now False"),
        ("was `f(1) == 2`, now `f(1)`", "was `f(1) == 2`, now `f(1)`"),
        ("t.py::a fails on the code: x_y == 48", "`t.py::a` fails on the code: `x_y == 48`"),
    ],
)
def test_it_reads_well_unrendered(text, shown):
    assert quote_prose(text, 100) == shown


@pytest.mark.parametrize("text", ["word", "`" * 5000, "|" * 5000, "😀" * 1400, "\x00\n" * 900])
def test_a_flood_stays_under_the_limit_and_says_what_it_left_out(text):
    report = flooded_report(text, count=300)
    batch = BatchReport(batch="b", reports=[odd_report(text)] * 900, refused=[], **CONTEXT)

    for markdown in (render_markdown(report), render_batch_markdown(batch)):
        assert len(markdown.encode()) < 60_000
        assert "more in the JSON report" in markdown
        assert markdown.count("<details>") == markdown.count("</details>")
    assert ", now `" in render_markdown(report)


def test_a_viewer_without_html_still_shows_the_script_under_its_witness():
    html = MarkdownIt(options_update={"html": False}).render(render_markdown(boundary_report()))

    assert re.search(r"(?s)&lt;details.*<code>is_free\(50\)</code>.*<pre>.*print\(is_free", html)
