"""A hook of MkDocs, which adds the pages that are made from the code."""

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from mavsec.reference import PAGES, markdown


def on_files(files: Files, config: MkDocsConfig) -> Files:
    return Files([*files, *(File.generated(config, name, content=markdown(name)) for name in PAGES)])
