#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: the examples of the man page (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_nest.sh
. "$(dirname "$0")/../lib/cs_etm_nest.sh"

for dir in "$(dirname "$0")/../../../Documentation" "$(perf --exec-path)/../../share/doc/perf-tip"
do
	page=$dir/perf-cs-etm.txt
	[[ -f $page ]] && break
done
[[ -f $page ]] || skip "the man page's source is not installed"
need_id_bits trcidr0 '1 << 7' "cycle counter"

# An example is a line "$ COMMAND". Each line after it, but for "...", must be from $command.
mapfile -t lines < <(sed -n '/^\t\$ /,/^$/s/^\t//p' "$page")

build_nest 1 50 20000
cd "$work" || exit
cp nest program
for line in "${lines[@]}"; do
	checks=$((checks + 1))
	if [[ $line == '$ '* ]]; then
		command=${line#$ }
		timeout 120 sh -c "$command" </dev/null >output 2>stderr ||
			fail "$command: $(<stderr)"
	elif [[ $line != ... ]]; then
		squeeze wanted <<<"${line//.../}"
		# shellcheck disable=SC2154 # squeeze sets it
		grep -Eq -- "${wanted// /[[:space:]]+}" output ||
			fail "no \"$wanted\" in its output"
	fi
done
