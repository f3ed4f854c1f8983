# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the scripts in this directory.

set -euo pipefail

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
BUILD=$(realpath -ms "${BUILD:-$TOP/build}")

say()
{
	printf '  %-7s %s\n' "$1" "$2" >&2
}

# Each argument is a line: what went wrong, then what to do about it.
die()
{
	printf '%s: ' "${0##*/}" >&2
	printf '%s\n' "$@" >&2
	exit 1
}

# Sets $scratch to a directory that goes away on exit. It is on the build's file system, so a
# finished result can be renamed or linked into place.
make_scratch()
{
	mkdir -p "$BUILD"
	scratch=$(mktemp -d "$BUILD/tmp.XXXXXX")
	trap 'rm -rf "$scratch"' EXIT
}

# Does the stamp file $1 hold the text $2?
stamp_is()
{
	[[ -f $1 && $(<"$1") == "$2" ]]
}

# Makes the directory $2 equal to $1. Files that are equal already keep their times, and the
# others get the present time, which is just what make needs to see.
mirror()
{
	rsync --recursive --links --perms --checksum --delete "$1/" "$2/"
}

# The files that belong in a Linux tree, relative to $TOP. Editors' droppings are left out.
our_files()
{
	(cd "$TOP" && find tools -name '.*' -prune -o ! -type d ! -name '*~' -print | LC_ALL=C sort)
}

patch_series()
{
	awk 'NF && !/^#/ { print $1 }' "$TOP/scripts/patches/series"
}

# Applies the patch named $2 to the tree $1. Stable releases change lines near ours, so of the
# three lines of context on each side, only the nearest has to be as it was.
apply_patch()
{
	patch --directory="$1" --strip=1 --fuzz=2 --force --silent --no-backup-if-mismatch \
		--reject-file=- <"$TOP/scripts/patches/$2"
}

# A check's verdict, in the form that scripts/check counts: ok, FAIL or skip, then the test's name.
result()
{
	printf '%-4s %s\n' "$1" "$2"
}

# Passes the test named $1 if it got $2 and wants $3.
expect()
{
	if [[ $2 == "$3" ]]; then
		result ok "$1"
	else
		result FAIL "$1: got \"$2\", want \"$3\""
	fi
}
