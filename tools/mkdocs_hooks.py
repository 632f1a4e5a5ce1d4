"""The site holds docs/ alone, so a link to another file of the repository becomes its path."""

import posixpath
import re

LINK_UPWARD = re.compile(r"\[([^\]]+)\]\((\.\./[^)#]+)[^)]*\)")


def on_page_markdown(markdown, page, **_):
    def unlinked(link):
        folder = posixpath.dirname(page.file.src_uri)
        path = posixpath.normpath(posixpath.join("docs", folder, link[2]))
        if path.startswith("docs/"):
            return link[0]
        return f"`{path}`" if path in link[1] else f"{link[1]} (`{path}`)"

    return LINK_UPWARD.sub(unlinked, markdown)
