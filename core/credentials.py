"""Recognises a credential by where it stands: in a URL, a connection string or a header."""

import re
from collections.abc import Iterator

MASK = "***"

_PASSWORD_NAME = r"(?:password|passwd|passphrase)"
_SECRET_NAME = (
    rf"(?:{_PASSWORD_NAME}|secret|token|signature|credential"
    r"|(?:api|access|account|secret|private|subscription)[_-]?key)"
)
_QUOTED_VALUE = r"""(?P<quote>\\?['"])(?P<secret>(?:\\.|[^\\\n]){1,2000}?)(?P=quote)"""
_NOT_A_PORT = r"""(?!\d{1,5}(?:[/?,;'")\s]|$))"""

URL_PASSWORD = re.compile(
    rf"""://(?P<user>[^\s:/"<>\[]{{0,500}}):{_NOT_A_PORT}"""
    # The second form is a password with a slash that its owner did not percent-encode.
    r"""(?P<secret>[^\s/"]{1,2000}|(?:(?!://)[^\s"]){1,2000}?)@"""
)
PATTERNS = [
    URL_PASSWORD,
    *(
        re.compile(pattern, re.IGNORECASE)
        for pattern in (
            # A token in place of the user: https://TOKEN@host, or https://TOKEN:x-oauth-basic@host
            r"https?://(?P<secret>[\w.~%+=-]{16,2000})(?::[^\s/@]{0,100})?@",
            # Addresses with no scheme: Go's MySQL driver, Oracle's JDBC driver, and a proxy
            r":(?P<secret>[^\s:]{1,200})@(?:tcp|unix)\(",
            r"jdbc:oracle:\w+:\w+/(?P<secret>[^\s@]{1,200})@",
            r"\A[\w.-]{1,200}:(?P<secret>[^\s/]{1,200})@[\w.-]{1,200}:\d{1,5}/?\Z",
            # A query: ?access_token=...&sig=...
            rf"[?&](?:[\w.-]{{0,40}}{_SECRET_NAME}|key|sig|auth|pass|pwd)="
            r"""(?P<secret>[^\s&#'"]+)""",
            # Quoted values: password='...' and {"password": "..."}
            rf"""{_SECRET_NAME}(?: ?= ?|\\?['"]: ?)b?{_QUOTED_VALUE}""",
            # ODBC and ADO.NET, where a value may hold spaces: ;Pwd={...}; and ;Password=...;
            rf"(?:{_PASSWORD_NAME}|pwd)=\{{(?P<secret>(?:[^}}\n]|\}}\}}){{1,500}})\}}",
            rf"""; ?(?:{_PASSWORD_NAME}|pwd)=(?P<secret>[^;'"{{\n]{{1,500}}(?=;)|[^\s;'"{{]+)""",
            # libpq and the like: host=db password=...
            rf"(?:{_PASSWORD_NAME} = |{_SECRET_NAME}=)"
            r"""(?![={]|b?\\?['"])(?P<secret>(?:(?!&[\w.-]+=)[^\s;'"])+)""",
            # Headers, as they are sent or as a dictionary prints them
            r"(?:authorization|api-key|(?:private|auth|access|job|security)-token)"
            r"""\\?['"]?[:=] ?(?:b?\\?['"])?(?:(?:bearer|basic|token|negotiate|apikey) )?+"""
            r"""(?P<secret>[^\s,;&'"\\]+)""",
            r"\bbearer (?=[\w.~+/-]{0,200}\d)(?P<secret>[\w.~+/-]{8,}=*)",
        )
    ),
]
# What stands for a credential in advice, in a template, or in text that is redacted already.
PLACEHOLDER = re.compile(
    r"(?:\.\.\.|\*+|\$\{\w+\}|\$[A-Z_][A-Z\d_]*|\$\(\w+|<[\w -]+>|\[\w+\]|None)[.,:)`]*"
)


def find_credentials(text: str) -> Iterator[re.Match[str]]:
    """Yield a match for each credential. Its group `secret` is the credential as written."""
    for pattern in PATTERNS:
        for match in pattern.finditer(text):
            if not PLACEHOLDER.fullmatch(match["secret"]):
                yield match


def mask_credentials(text: str) -> str:
    """Replace each credential, and keep the user, host and path, which help to find a fault."""
    pieces, position = [], 0
    for start, end in sorted(match.span("secret") for match in find_credentials(text)):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])
