#!/bin/sh
# Makes a base image for the Docker sandbox from Debian's packages, with no container registry.
# Needs root, debootstrap and docker.
#
#     make-base-image.sh [--with PACKAGE,...]... [NAME [SUITE [MIRROR]]]
set -eu

usage() {
    echo "usage: $0 [--with PACKAGE,...]... [NAME [SUITE [MIRROR]]]" >&2
    exit 2
}

packages=python3,python3-venv,ca-certificates,git
while [ "${1:-}" = --with ]; do
    [ -n "${2:-}" ] || usage
    packages="$packages,$(printf %s "$2" | tr -s ' ,' ,)"
    shift 2
done
for word in "$@"; do
    case $word in -*) usage ;; esac
done
[ $# -le 3 ] || usage

name=${1:-patchgate-base:bookworm}
suite=${2:-bookworm}
mirror=${3:-http://deb.debian.org/debian}

for tool in debootstrap docker; do
    command -v "$tool" >/dev/null || { echo "$0: $tool is not installed." >&2; exit 2; }
done
[ "$(id -u)" = 0 ] || { echo "$0: debootstrap needs root." >&2; exit 2; }

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
trap 'exit 130' INT TERM
chmod 755 "$root"

debootstrap --variant=minbase --include="$packages" "$suite" "$root" "$mirror" >&2

# The mirror's address may hold credentials, and nothing in the image installs packages.
rm -rf "$root"/var/cache/apt "$root"/var/lib/apt/lists "$root"/etc/apt/sources.list \
    "$root"/var/log/bootstrap.log "$root"/usr/share/doc "$root"/usr/share/man

tar -C "$root" -c . | docker import - "$name"
