import re
from urllib.parse import urldefrag, urljoin

import pytest

from mavsec.web.routes import manual


def test_every_link_and_picture_of_the_manual_works_on_the_page(page):
    pages = {f"/manual/{name}": page.get(f"/manual/{name}") for name in (*manual.files(), *manual.GENERATED)}
    assert {answer.status_code for answer in pages.values()} == {200}
    assert 'href="/manual/index.md"' in page.get("/").text and "/manual/guide/first-link.md" in pages
    for path, answer in pages.items():
        body = answer.text.partition("<main")[2] if path.endswith(".md") else ""
        for link in re.findall(r'(?:href|src)="(?!https:)([^"]+)"', body):
            target, anchor = urldefrag(urljoin(path, link))
            assert target in pages and (not anchor or f'id="{anchor}"' in pages[target].text), (path, link)


@pytest.mark.parametrize("name", ["nothing.md", "guide", "..%2Fapp.py", "..%2F..%2F..%2F..%2FREADME.md"])
def test_nothing_else_is_served(page, name):
    assert page.get(f"/manual/{name}").status_code == 404
