# debian.sh: installs the groups of packages.txt on Debian 12. Sourced by ./dev.
# shellcheck shell=bash

# shellcheck disable=SC2034  # ./dev reads it.
PARTS=(postgres mariadb odbc qt metrics cli)

# Prints those of the groups' packages that are not installed. Other systems name their packages
# differently, so there it prints nothing, and the libraries are the user's to provide.
missing_packages() {
  grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release || return 0
  awk -v groups=" $* " 'index(groups, " " $1 " ") { for (i = 2; i <= NF; i++) print $i }' \
    tools/setup/packages.txt | sort -u |
    comm -23 - <(dpkg-query -Wf '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort)
}

install_packages() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  echo "dev: installing $*" >&2
  # One unreachable source fails the update, though the others may have all that is needed.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install --no-install-recommends "$@" >&2 ||
    die "could not install the packages. As root, run: apt-get install $*"
}
