"""Which files hold tests, in the languages that a custom command may run."""

import re

from patchgate.core.project.file_types import is_other_code
from patchgate.core.project.layout import Layout

# Go, JavaScript, Ruby, Java, C and Perl keep their tests in places that Python does not.
TEST_PATH = re.compile(
    r"(^|/)(test|spec|__tests__)/|\.Tests?/|^t/.*\.t$|\.bats$"
    r"|(^|/)test_[^/]*$|[._-](test|unittest|spec)\.\w+$"
)
TEST_ONLY_SUFFIXES = (".t", ".bats")


def is_test_in_any_language(layout: Layout, path: str) -> bool:
    is_code = is_other_code(path) or path.endswith(TEST_ONLY_SUFFIXES)
    return layout.is_test(path) or (is_code and bool(TEST_PATH.search(path)))
