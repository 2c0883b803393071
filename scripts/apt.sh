# shellcheck shell=bash disable=SC2154
# Debian's source packages, without touching the system's apt settings.

# A source's origin is known only once apt has updated.
list_sources() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(RELEASE) $(REPO_URI)' "$@"
}

# private_apt TYPE SUITE ARGS...: apt-get, on the system's mirror but with
# sources and state of its own.
private_apt() {
	local state=$cache/apt archive='' mirror options

	[[ $2 != *-security ]] || archive=-security
	mirror=$({ list_sources 'Origin: Debian' && list_sources --no-release-info; } |
		awk -v release="^(bookworm|(old)*stable)$archive\$" \
			'!found && $1 ~ release && $2 !~ /^cdrom/ { found = $2 } END { print found }')
	[[ $mirror ]] || die "apt's sources name no mirror of bookworm$archive"

	mkdir -p "$state"/{lists/partial,parts}
	echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" \
		>"$state/sources.list"
	options=(-o "Dir::Etc::sourcelist=$state/sources.list" -o "Dir::Cache=$state"
		-o "Dir::Etc::sourceparts=$state/parts" -o "Dir::State::lists=$state/lists"
		-o "APT::Sandbox::User=$(id -un)")
	apt-get "${options[@]}" --error-on=any update && apt-get "${options[@]}" "${@:3}"
}

# Downloads a package that is named after the selected base.
download_kernel_package() {
	local suite=bookworm-security

	[[ $BASE != "$default_base" ]] || suite=trixie-backports
	private_apt deb "$suite" download "$1-$BASE"
}
