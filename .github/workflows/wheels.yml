# Builds what a release ships, so that nobody needs a compiler. This workflow has not been run.
name: wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: pypa/cibuildwheel@v3.3.0
        with:
          config-file: tools/cibuildwheel.toml
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.runner }}
          path: wheelhouse/*.whl
          if-no-files-found: error

  zip:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make windows
      - uses: actions/upload-artifact@v4
        with:
          name: windows-zip
          path: dist/*-windows.zip
          if-no-files-found: error
