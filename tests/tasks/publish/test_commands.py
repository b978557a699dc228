import pytest

from patchgate.tasks.publish.commands import Command, Mistake, find_command, parse_command

ONE, OTHER = "91c0aa52de", "7f3a0b11c4"


def read(body):
    return parse_command(find_command(body), [ONE, OTHER])


@pytest.mark.parametrize(
    ("body", "findings", "reason"),
    [
        ("/patchgate accept New pricing", [], "New pricing"),
        ("Looks right.\r\n\r\n/Patchgate Accept: New\u00a0pricing\r\n", [], "New pricing"),
        ("`/patchgate accept New pricing`", [], "New pricing"),
        ("/patchgate accept\nNew pricing", [], "New pricing"),
        ('/patchgate accept --all --reason "New pricing"', [], "New pricing"),
        ("/patchgate accept --all Reverts 4be91c2", [], "Reverts 4be91c2"),
        ("/patchgate accept Uses sha256 from 2027", [], "Uses sha256 from 2027"),
        ("/patchgate accept added a fee", [], "added a fee"),
        ("/patchgate accept 50 is the new limit", [], "50 is the new limit"),
        ("/patchgate accept 91C0 - New pricing", [ONE], "New pricing"),
        (f"/patchgate accept `{ONE}`, `7f3a` New pricing", [ONE, OTHER], "New pricing"),
        ("/patchgate accept 91c0,7f3a \u201cNew pricing\u201d", [ONE, OTHER], "New pricing"),
        ("/patchgate accept **91c0**\n7f3a is wrong", [ONE], "7f3a is wrong"),
        ("/patchgate accept 91c0 and 7f3a are meant", [ONE, OTHER], "are meant"),
    ],
)
def test_a_command_is_read_as_people_type_it(body, findings, reason):
    assert read(body) == Command(findings, reason)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("/patchgate", "The only command"),
        ("/patchgate acept New pricing", "The only command"),
        ("/pathcgate accept New pricing", "The only command"),
        ("@patchgate accept New pricing", "The only command"),
        ("/patchgate accept", "Say why"),
        ("/patchgate accept 91c0", "Say why"),
        ("/patchgate accept [FINDING...] REASON", "Say why"),
        ("/patchgate accept 91c1 New pricing", "start with `91c1`"),
        ("/patchgate accept 91cOaa52de New pricing", "start with `91coaa52de`"),
        ("/patchgate accept all except 91c0", "before the reason"),
        ("/patchgate accept 91c0/7f3a New pricing", "before the reason"),
        ("/patchgate accept finding 91d0 is intended", "looks like an id"),
        ("/patchgate accept\n91d0aa52de New pricing", "looks like an id"),
        ("/patchgate accept 91d New pricing", "start with `91d`"),
        ("/patchgate accept --help", "no options"),
    ],
)
def test_a_slip_accepts_nothing_and_is_explained(body, said):
    with pytest.raises(Mistake, match=said):
        read(body)


@pytest.mark.parametrize(
    "body",
    [
        "You could write /patchgate accept here.",
        "> /patchgate accept New pricing\n\nWhy?",
        "```\n/patchgate accept New pricing\n```",
        "    /patchgate accept New pricing",
        "<!--\n/patchgate accept Unseen\n-->",
        "/patchgate/cli is where it lives.",
        "/assign me",
    ],
)
def test_a_quoted_or_hidden_command_is_none(body):
    assert find_command(body) is None
