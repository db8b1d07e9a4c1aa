# Builds every package, tests each on its own platform, and drafts a release. It publishes to no registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  components:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install
      - run: cargo test --locked
      - run: target/debug/image-forensics component export components
      - uses: actions/upload-artifact@v4
        with:
          name: components
          path: components

  build:
    needs: components
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, further: linux-arm64 win32-x64 }
          - { runner: macos-15, further: darwin-x64 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          name: components
          path: target/ready-built
      - run: rustup toolchain install
      - run: npm ci
      - run: pip install --requirement host/packaging/requirements.txt
      - run: python host/packaging/package.py ${{ matrix.further }}
        env:
          BUILD_WITH_COMPONENTS: target/ready-built
      - name: Keep one copy of what all platforms share
        if: runner.os == 'macOS'
        run: find target/packages -type f ! -name '*darwin*' ! -name '*macosx*' -delete
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ runner.os }}
          path: target/packages

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, ubuntu-24.04-arm, windows-2022, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          pattern: packages-*
          merge-multiple: true
          path: target/packages
      - run: pip install uv pytest
      - run: python host/packaging/try_packages.py
      - name: Test the Python package against the archive's binary
        run: |
          platform=$(node --print 'process.platform + "-" + process.arch')
          python -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1], "unpacked")' target/packages/*-"$platform".[tz]*
          IMAGE_FORENSICS=$(ls unpacked/*/image-forensics*) WHEELS=target/packages pytest tests/clients/test_wheel.py

  docker:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag image-forensics .
      - run: docker run --rm --volume "$PWD/fixtures:/images:ro" image-forensics inspect /images/edited.jpg

  draft:
    if: github.ref_type == 'tag'
    needs: [test, docker]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: packages-*
          merge-multiple: true
      - run: rm SHA256SUMS && sums=$(sha256sum -- *) && echo "$sums" > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" -- *
        env:
          GH_TOKEN: ${{ github.token }}
