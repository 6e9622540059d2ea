# Publishes what CI builds from a tag. The one job that may write compiles nothing.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: hack/release.sh check "$GITHUB_REF_NAME"

  ci:
    needs: version
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    env:
      REGISTRY: ghcr.io/${{ github.repository_owner }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
          path: target/dist
      - name: Write the chart, install.yaml, the Krew manifest and the checksums
        run: |
          PATH=$PATH:$CONDA/condabin
          hack/release.sh manifests "$REGISTRY"
          hack/release.sh krew "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          hack/release.sh checksums
      - name: Push the images and the chart
        env:
          TOKEN: ${{ github.token }}
        run: |
          login=(--username "$GITHUB_ACTOR" --password-stdin "${REGISTRY%%/*}")
          buildah login "${login[@]}" <<< "$TOKEN"
          "$(hack/tool.sh helm)" registry login "${login[@]}" <<< "$TOKEN"
          hack/release.sh push "$REGISTRY"
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$PRERELEASE" target/dist/assets/*
