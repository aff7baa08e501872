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
      # --init reaps the test servers' children. Bazel's sandbox and the kernel setting below need
      # --privileged, and Chromium more shared memory than Docker's 64 MB.
      options: --init --privileged --shm-size=1g
    timeout-minutes: 180 # Nothing is cached, and it builds in four configurations.
    steps:
      # Without git, the checkout would be a bare download, and lint and packaging read the history.
      - run: apt-get update && apt-get install --yes git ca-certificates
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory '*'
      # GCC 12's sanitizers fail at start where addresses are randomised more than this.
      - run: echo 28 >/proc/sys/vm/mmap_rnd_bits
      - run: .ci/run
