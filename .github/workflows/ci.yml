name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  debian-12:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init # Reaps the test servers' children.
    timeout-minutes: 60
    steps:
      # Without git, the checkout would be a bare download, and lint and packaging read the history.
      - run: apt-get update && apt-get install --yes git ca-certificates
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: .ci/run
