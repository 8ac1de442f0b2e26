import gzip

import pytest


@pytest.mark.parametrize("content", [gzip.compress(b"", mtime=second) for second in (1, 2)])
def test_a_name_does_not_depend_on_when_its_file_was_packed(request, content):
    assert request.node.callspec.id in ("content0", "content1")
