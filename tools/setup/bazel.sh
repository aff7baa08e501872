# bazel.sh: finds the pinned Bazel and buildifier, or fetches them. Sourced by ./dev.
# shellcheck shell=bash disable=SC2034  # ./dev reads $bazel and $buildifier.

BAZEL_VERSION=$(<.bazelversion)
BAZEL_RELEASES=${LUMAPOOL_BAZEL_RELEASES:-https://github.com/bazelbuild/bazel/releases/download}
BUILDIFIER_RELEASE=https://github.com/bazelbuild/buildtools/releases/download/v8.2.1
TOOLS=$HOME/.cache/lumapool/bazel-$BAZEL_VERSION

# Prints the first argument on x86-64 and the second on 64-bit Arm.
by_machine() {
  case $(uname -sm) in
    'Linux x86_64') echo "$1" ;;
    'Linux aarch64') echo "$2" ;;
    *) die "lumapool builds on Linux, x86-64 or 64-bit Arm, and this is $(uname -sm)" ;;
  esac
}

fetch() {
  type -P curl >/dev/null || install_packages curl ca-certificates
  curl --fail --silent --show-error --location --retry 3 "$1" || die "could not download $1"
}

# download URL SHA256 PROGRAM: the program appears whole and checked, or not at all.
download() {
  local partial=$3.$$
  echo "dev: downloading $1" >&2
  mkdir -p "$(dirname "$3")"
  if ! (fetch "$1" >"$partial") || [[ $(sha256sum <"$partial") != "$2  -" ]]; then
    rm -f "$partial"
    die "$1 did not arrive with the checksum $2"
  fi
  chmod +x "$partial"
  mv "$partial" "$3"
}

download_bazel() {
  local machine url published
  machine=$(by_machine x86_64 arm64)
  url=$BAZEL_RELEASES/$BAZEL_VERSION/bazel-$BAZEL_VERSION-linux-$machine
  published=$(fetch "$url.sha256")
  download "$url" "${published%% *}" "$TOOLS-official/bazel"
}

# Fails if there is no conda, or if it cannot supply Bazel.
install_with_conda() {
  local conda
  conda=$(type -P micromamba || type -P conda) &&
    echo "dev: installing Bazel $BAZEL_VERSION from conda-forge" >&2 &&
    "$conda" create --quiet --yes --prefix "$TOOLS" --override-channels --channel conda-forge \
      "bazel=$BAZEL_VERSION" buildifier >&2 &&
    touch "$TOOLS/ready"
}

use_conda_bazel() {
  # Bazel calls its own files corrupt unless they are dated more than nine years ahead.
  find "$TOOLS/share/bazel/install" -type f ! -newermt '+9 years 6 months' \
    -exec touch -d '+10 years' {} +
  export JAVA_HOME=$TOOLS/lib/jvm
  # Conda's `bazel` wrapper splits arguments at spaces.
  bazel=("$TOOLS/bin/bazel-real" "--output_user_root=$TOOLS/share/bazel")
}

# Sets $bazel to the command that runs the pinned version.
find_bazel() {
  local name
  if [[ ! -e $TOOLS/ready && ! -e $TOOLS-official/bazel ]]; then
    for name in bazelisk bazel; do
      if [[ $("$name" --version 2>/dev/null) == "bazel $BAZEL_VERSION" ]]; then
        bazel=("$name")
        return
      fi
    done
    install_with_conda || download_bazel
  fi
  if [[ -e $TOOLS/ready ]]; then use_conda_bazel; else bazel=("$TOOLS-official/bazel"); fi
}

# Sets $buildifier.
find_buildifier() {
  buildifier=$(PATH=$TOOLS/bin:$TOOLS-official:$PATH type -P buildifier) && return
  buildifier=$TOOLS-official/buildifier
  download "$BUILDIFIER_RELEASE/buildifier-linux-$(by_machine amd64 arm64)" "$(by_machine \
    6ceb7b0ab7cf66fceccc56a027d21d9cc557a7f34af37d2101edb56b92fcfa1a \
    3baa1cf7eb41d51f462fdd1fff3a6a4d81d757275d05b2dd5f48671284e9a1a5)" "$buildifier"
}
