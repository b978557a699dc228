"""The HTML page, and how it lays a patch out."""

import base64
import hashlib
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from fixtures.reports import (
    ODD,
    boundary_report,
    flooded_report,
    inconclusive_report,
    odd_report,
    remove_colours,
    report_with,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from patchgate.core.models.evidence import Finding
from patchgate.core.models.report import HunkReport
from patchgate.core.patch.tree import File
from patchgate.tasks.report.views.diff_rows import ChangedFile, split_into_sections
from patchgate.tasks.report.views.page import render_html
from patchgate.tasks.report.views.panels import lay_out

ATTACK = f"\"'></pre></style></title><script>alert(1)</script><img src=x onerror=a>{{{{7*7}}}}{ODD}"


def change(old, new, path="ship.py"):
    files = (None if text is None else File(text.encode(errors="replace")) for text in (old, new))
    return ChangedFile(path, path, *files)


def hunk(first, last, verdict, missing=(), text="a"):
    lines = {"first_line": first, "last_line": last, "missing": list(missing)}
    return HunkReport(path="ship.py", symbol=text, hunk="", verdict=verdict, tests=[text], **lines)


def finding_at(line, path="ship.py"):
    return Finding(id=str(line), kind="result", message="", path=path, line=line)


def numbered(count):
    return "".join(f"line {number}\n" for number in range(1, count + 1))


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def test_each_verdict_and_witness_stands_beside_its_own_lines():
    old = "def a():\n    return 1\n\ndef b():\n    return 2\n"
    hunks = [hunk(2, 2, "EXECUTED"), hunk(5, 5, "SILENT", ["5"])]
    new = old.replace("1", "10").replace("2", "20")

    [sheet] = lay_out([change(old, new)], hunks, [finding_at(2), finding_at(None)])

    first, second = sheet.panels
    assert [row.text.strip() for row in second.rows] == ["def b():", "return 2", "return 20"]
    assert (first.hunks, first.findings) == (hunks[:1], [finding_at(2)])
    assert (second.hunks, second.findings) == (hunks[1:], [])
    assert (sheet.marks, sheet.rest.findings) == ({5: "not run"}, [finding_at(None)])
    assert second.rows[-1].parts == ("    return 2", "0", "")


@settings(max_examples=100, deadline=None, database=None, derandomize=True)
@given(*[st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\x0c\n"]), max_size=25)] * 2)
def test_the_rows_are_all_that_changed_under_their_true_numbers(old, new):
    rows = [row for rows in split_into_sections(change("".join(old), "".join(new))) for row in rows]

    assert all(old[row.old - 1] == row.text for row in rows if row.old)
    assert all(new[row.new - 1] == row.text for row in rows if row.new)
    removed, added = {r.old for r in rows if not r.new}, {r.new for r in rows if not r.old}
    assert [line for n, line in enumerate(old, 1) if n not in removed] == [
        line for n, line in enumerate(new, 1) if n not in added
    ]


def test_two_edits_far_apart_in_a_long_file_stay_two_edits():
    old = numbered(20_000)
    new = old.replace("line 5\n", "five\n").replace("line 19990\n", "late\n")

    assert [len(rows) for rows in split_into_sections(change(old, new))] == [8, 8]


def test_a_message_that_says_more_than_its_witness_is_shown_with_its_code():
    report = boundary_report()
    findings = report.gate("differential").findings
    findings[0] = findings[0].model_copy(update={"message": "is_free(50) breaks `a <= b`"})

    assert "is_free(50) breaks <code>a &lt;= b</code></p>" in render_html(report, [])


def test_a_huge_patch_is_cut_short_but_keeps_its_findings():
    data = [change(None, numbered(2000), f"data/{number}.txt") for number in range(10)]
    data += [change(None, "a\n", f"more/{number}.txt") for number in range(300)]
    rewritten = numbered(20_000).replace("0\n", "0!\n").replace("5\n", "5!\n")

    html = render_html(boundary_report(), [*data, change(numbered(20_000), rewritten)])

    assert len(html) < 1_500_000
    assert re.findall(r"<summary><code>(.*?)</code>", html)[0] == "ship.py"
    assert '<pre class="call">is_free(<span class="number">50</span>)</pre>' in html
    assert "500 more lines" in html
    assert "And 111 more files" in html


def test_nothing_from_a_patch_becomes_markup_and_the_policy_allows_only_the_style():
    def page(text):
        report = odd_report(text)
        report.gate("diff-coverage").hunks.append(hunk(1, 1, "PARTIAL", ["1->exit"], text))
        line = text.replace("\r\n", "")
        moved = ChangedFile(text, f"{text}.old", File(b"\0"), File(b"\0"))
        return remove_colours(render_html(report, [change(None, line), moved], text))

    html = page(ATTACK)

    tags = Tags(html).found
    assert tags == Tags(page("harmless `code`")).found
    assert all(line.isprintable() for line in html.split("\n"))
    ids = {f"#{attributes['id']}" for _, attributes in tags if "id" in attributes}
    assert {a[key] for _, a in tags for key in ("href", "src") if key in a} <= ids
    style = re.findall(r"(?s)<style>(.*?)</style>", html)[0]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    assert f"\"default-src 'none'; style-src 'sha256-{digest}';" in html


@pytest.mark.long
@pytest.mark.service
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_no_page_is_wider_than_its_window(tmp_path, scheme):
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed.")
    wide = "W" * 700
    changes = [change("a\n", f"{wide}\n"), change(None, "\0", wide), change(wide, None, "fee.py")]
    reports = [boundary_report(), report_with("pass"), inconclusive_report()]
    frames = []
    for number, report in enumerate([*reports, flooded_report(wide, count=3)]):
        report.gate("diff-coverage").hunks.append(hunk(1, 1, "SILENT", ["1"], wide))
        html = render_html(report, changes).replace("<details>", "<details open>")
        (tmp_path / f"{number}.html").write_text(html)
        frames += [f'<iframe src="{number}.html" width={w}></iframe>' for w in (390, 920, 1400)]
    # The page allows no script, so one around it measures. A file's box would hide an overflow.
    (tmp_path / "frames.html").write_text(f"""{"".join(frames)}<script>
        onload = () => document.body.textContent = JSON.stringify(Array.from(frames, frame => [
            frame.getComputedStyle(frame.document.body).backgroundColor,
            Array.from(frame.document.querySelectorAll("html, .file, .diff, aside, .box, .card"))
                .filter(box => box.scrollWidth > box.clientWidth).length,
        ]))</script>""")
    flags = [
        *("--headless", "--no-sandbox", "--dump-dom", "--allow-file-access-from-files"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        f"--user-data-dir={tmp_path / 'profile'}",
        f"--blink-settings=preferredColorScheme={int(scheme == 'light')}",
    ]

    url = (tmp_path / "frames.html").as_uri()
    shown = subprocess.run([chromium, *flags, url], capture_output=True, text=True, timeout=120)

    background = {"light": "rgb(244, 246, 249)", "dark": "rgb(17, 22, 29)"}[scheme]
    assert re.findall(r'\["(rgb.*?)",(\d+)\]', shown.stdout) == [(background, "0")] * len(frames)
