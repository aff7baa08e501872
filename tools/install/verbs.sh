# verbs.sh: `./dev install` and `./dev package`. Sourced by ./dev.
# shellcheck shell=bash disable=SC2154  # $bazel comes from ./dev.

# Reads [FOLDER] [--without PART]... [--unoptimised] into $folder, $wanted, $unwanted and $config.
read_install_options() {
  local part
  folder='' wanted=() unwanted=() config=(--config=release)
  while (($# > 0)); do
    case $1 in
      --without)
        [[ " ${PARTS[*]} " == *" ${2:-} "* ]] || die "--without takes one of: ${PARTS[*]}"
        unwanted+=("$2")
        shift
        ;;
      --unoptimised) config=() ;;
      -*) die "unknown option $1" ;;
      *)
        [[ -z $folder && -n $1 ]] || die "expected one folder, but got '$1'"
        folder=$(from_caller "$1")
        ;;
    esac
    shift
  done
  for part in "${PARTS[@]}"; do [[ " ${unwanted[*]} " == *" $part "* ]] || wanted+=("$part"); done
}

# Builds the core, and each wanted part whose libraries are present. Sets $tars.
build_parts() {
  local part targets=(//tools/install:all "${unwanted[@]/#/-//tools/install:}")
  "${bazel[@]}" build "${config[@]}" --show_result=0 -- "${targets[@]}"
  mapfile -t tars < <("${bazel[@]}" cquery "${config[@]}" --output=files --noshow_progress \
    --ui_event_filters=-info -- "${targets[*]}" | grep '\.tar$' | sort)
  [[ ${tars[*]} == */core.tar* ]] ||
    die "pkg-config lacks a library that the core needs: see docs/installing.md"
  for part in "${wanted[@]}"; do
    [[ ${tars[*]} == */$part.tar* ]] ||
      echo "dev: leaving out $part, as pkg-config lacks a library that it needs" >&2
  done
}

verb_install() {
  local tar
  read_install_options "$@"
  [[ -n $folder ]] || die "usage: ./dev install PREFIX [--without PART]..."
  mkdir -p "$folder"
  [[ -w $folder ]] || die "cannot write to $folder"
  need "${wanted[@]}" install
  build_parts
  for tar in "${tars[@]}"; do tar --extract --file="$tar" --directory="$folder" --no-same-owner; done
  echo "Installed in $folder: $(basename --suffix=.tar "${tars[@]}" | xargs)"
}

verb_package() {
  read_install_options "$@"
  need "${wanted[@]}" package
  build_parts
  tools/install/deb.sh "${folder:-dist}" "${tars[@]}"
}
