# Drafts a release from a tag, so that nobody needs a compiler. This workflow has passed actionlint, and has not been run.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  board:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get -qq update && apt-get -qq -y --no-install-recommends install ca-certificates git make python3
      - uses: actions/checkout@v4
      - run: make board
      - uses: actions/upload-artifact@v4
        with:
          name: board
          path: build/board/mavsec-rp2350.uf2
          if-no-files-found: error

  wheels:
    needs: board
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      # The package's manual is a link to docs/, which Git for Windows would write as a text file.
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: board
          path: gateway/mavsec/board
      - uses: pypa/cibuildwheel@v3.3.0
        with:
          config-file: tools/cibuildwheel.toml
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.runner }}
          path: wheelhouse/*.whl
          if-no-files-found: error

  make:
    strategy:
      fail-fast: false
      matrix:
        include:
          - target: windows
            files: dist/*-windows.zip
          - target: image-debian
            files: |
              build/image/mavsec-debian.img.zst
              build/image/mavsec-debian.raucb
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged # the card's root is built under binfmt_misc, which must be mounted
    steps:
      - run: apt-get -qq update && apt-get -qq -y --no-install-recommends install ca-certificates git make python3
      - uses: actions/checkout@v4
      # The image's version holds the commit's time, which Git tells only in a checkout that it trusts.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Take the key of `make update-key` from the secrets. Without it, the card takes no updates.
        if: matrix.target == 'image-debian'
        env:
          KEY: ${{ secrets.UPDATE_KEY_PEM }}
          CERTIFICATE: ${{ secrets.UPDATE_CERT_PEM }}
        run: |
          [ -n "$KEY" ] || exit 0
          umask 077
          mkdir -p ~/.config/mavsec/update-key
          echo "$KEY" >~/.config/mavsec/update-key/key.pem
          echo "$CERTIFICATE" >~/.config/mavsec/update-key/cert.pem
      - run: make ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: ${{ matrix.files }}
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [board, wheels, make]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Check that the tag is the package's version
        run: ls "mavsec-${GITHUB_REF_NAME#v}-windows.zip"
      - run: sha256sum -- * >../SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag ./* ../SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
