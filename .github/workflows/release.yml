# Releases the version that src/cli/version.c states. docs/internals/building.md describes the result.
name: Release

on: workflow_dispatch

permissions: {}

concurrency: release

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, arch: x86_64 }
          - { os: ubuntu-24.04-arm, arch: aarch64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build the parts against glibc 2.17
        run: >-
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/src" --workdir /src
          "quay.io/pypa/manylinux2014_$(uname -m)" make --jobs "$(nproc)" WERROR= parts
      - run: make --jobs "$(nproc)" WERROR= dist
      - run: test "$(scripts/glibc_needed.sh build/parts/*)" = 2.17
      - run: make --jobs "$(nproc)" WERROR= test
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dist-${{ matrix.arch }}
          path: build/dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # the tags and the release
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: dist-*
          path: build/each
      # The major tag moves last, so that it never names binaries that are not there yet.
      - name: Tag, publish, and move the major tag
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir build/dist
          for folder in build/each/*; do cp "$folder"/* build/dist; done
          (cd build/dist && sha256sum kreplay-* THIRD-PARTY-NOTICES-* >SHA256SUMS)
          chmod +x build/dist/kreplay-linux-x86_64
          version=$(build/dist/kreplay-linux-x86_64 --version | cut -d ' ' -f 2)
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          scripts/release.sh build/dist "$version" \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/v$version"
          gh auth setup-git
          git push origin "refs/tags/v$version"
          gh release create "v$version" --verify-tag --generate-notes build/dist/*
          git push --force origin "refs/tags/v${version%%.*}"
