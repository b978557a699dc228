"""Fills in an HTML template. It escapes every text, and the page loads nothing."""

import base64
import hashlib
import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from patchgate.core.models.headlines import format_location, name_declaring_tests, shorten
from patchgate.core.text import escape_block, format_count
from patchgate.tasks.report.views.highlighting import split_python
from patchgate.tasks.report.views.wording import limit_length

FOLDER = Path(__file__).parent
MAX_LISTED = 20
QUOTED_CODE = re.compile(r"(?<= )`([^`]+)`(?=[,.;:]?(?: |$))")


def render_page(template: str, **values: object) -> str:
    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: escape_block(value) if type(value) is str else value,
    )
    environment.filters |= {
        "limit_length": limit_length,
        "with_noun": format_count,
        "location": format_location,
        "declaring_tests": name_declaring_tests,
        "shorten": shorten,
        "split_at_code": QUOTED_CODE.split,
        "split_python": split_python,
    }
    style = (FOLDER / "page.css").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    shared = {"style": style, "style_digest": digest, "max_listed": MAX_LISTED}
    return environment.get_template(template, globals=shared).render(**values)
