name: Release

on:
  push:
    # The tag `v1` moves with each release, and makes none.
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        # The oldest runners, since a binary needs a glibc at least as new as its builder's.
        runner: [ubuntu-22.04, ubuntu-22.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable
      - run: scripts/package
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: target/cargo-profiler-*.tar.gz

  publish:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz
