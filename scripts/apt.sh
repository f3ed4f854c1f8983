# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced after lib.sh: an apt that checks Debian's signatures, and works in a directory of its own
# so that the system's sources and lists stay as they are.

apt_keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# Only lists that were downloaded say who made them. Without any, go by the suite's name.
# shellcheck disable=SC2016 # $(REPO_URI) is for apt to expand
debian_mirror()
{
	local codename

	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	{
		apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian'
		apt-get indextargets --format '$(REPO_URI)' --no-release-info "Release: $codename"
	} | sed -n 1p
}

# apt_init DIR ADVICE [ARCHITECTURE]
# Nothing counts as installed there. ADVICE is what to do on a system where this cannot work.
apt_init()
{
	apt_dir=$1

	if [[ ! -r $apt_keyring ]] || ! command -v apt-get >/dev/null; then
		die "fetching from Debian takes apt and Debian's archive keyring." "$2"
	fi
	apt_uri=${DEBIAN_MIRROR:-$(debian_mirror)}
	[[ $apt_uri ]] ||
		die "apt's sources name no Debian mirror, and DEBIAN_MIRROR is not set." "$2"

	mkdir -p "$apt_dir"/{lists/partial,cache,empty}
	# apt takes its locks beside this file, so /dev/null would do only for root.
	: >"$apt_dir/status"
	cat >"$apt_dir/apt.conf" <<-END
	Dir::Etc::SourceList "$apt_dir/sources.list";
	Dir::Etc::SourceParts "$apt_dir/empty";
	Dir::Etc::Preferences "$apt_dir/empty/preferences";
	Dir::Etc::PreferencesParts "$apt_dir/empty";
	Dir::State::Lists "$apt_dir/lists";
	Dir::State::extended_states "$apt_dir/extended_states";
	Dir::State::status "$apt_dir/status";
	Dir::Cache "$apt_dir/cache";
	APT::Architecture "${3:-$(dpkg --print-architecture)}";
	#clear APT::Architectures;
	APT::Architectures { "${3:-$(dpkg --print-architecture)}"; };
	APT::Default-Release "";
	APT::Get::AllowUnauthenticated "false";
	APT::Install-Recommends "false";
	APT::Sandbox::User "$(id -un)";
	Acquire::Languages "none";
	Acquire::Retries "3";
	#clear APT::Update;
	END
}

# private_apt get|cache ARGUMENT...
# What apt-get saves in the current directory goes to $apt_dir.
private_apt()
{
	(cd "$apt_dir" && "apt-$1" -qq --config-file "$apt_dir/apt.conf" "${@:2}")
}

# apt_use SUITE [deb-src]
# Makes that suite's packages, or its sources, the only ones known.
apt_use()
{
	echo "${2:-deb} [signed-by=$apt_keyring target=Packages,Sources] $apt_uri $1 main" \
		>"$apt_dir/sources.list"
	private_apt get update --error-on=any
}
