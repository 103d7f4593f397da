#!/usr/bin/env bash
# Usage: deps.sh PREFIX STAMP
# Provides the static libraries that kreplay links, and writes their flags to PREFIX/link-flags.
#
# Most come ready-made from the distribution. Its libcurl.a needs GSSAPI, which has no static
# build, and cJSON often has none either, so those two are built from its signed source packages.
set -euo pipefail

scripts=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
mkdir -p "$1"
prefix=$(realpath "$1")
stamp=$2

exec 9>"$prefix/lock"
flock 9
[[ -e $stamp ]] && exit 0

"$scripts/packages.sh" gcc libc6-dev make cmake dpkg-dev 'pkgconf|pkg-config' ca-certificates \
	libssl-dev libc-ares-dev libarchive-dev nettle-dev zlib1g-dev libzstd-dev liblzma-dev libbz2-dev \
	liblz4-dev libxxhash-dev libpcre2-dev libcsv-dev libunistring-dev libiberty-dev libdeflate-dev
# Newer builds of OpenSSL link this, and libssl-dev does not bring it.
[[ $(pkg-config --static --libs libcrypto) != *jitterentropy* ]] ||
	"$scripts/packages.sh" 'libjitterentropy3-dev|libjitterentropy-dev'

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Runs a step quietly, and shows its output if it fails.
quietly() {
	"$@" >"$work/log" 2>&1 && return
	tail -n 40 "$work/log" >&2
	echo "deps.sh: failed: $*" >&2
	return 1
}

apt_options=(-o "Dir::Etc::SourceList=/dev/null" -o "Dir::Etc::SourceParts=$work/sources"
	-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
	-o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)

# Gives apt a private deb-src twin of the machine's sources, so that /etc stays as it is.
read_source_indexes() {
	local file
	mkdir -p "$work/sources" "$work/lists/partial" "$work/cache"
	for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
		[[ -r $file ]] || continue
		sed -E '/^\s*deb-src\s/d; s/^\s*deb\s/deb-src /; s/^Types:.*/Types: deb-src/' "$file" \
			>"$work/sources/${file##*/}"
	done
	# Third-party sources often have no source index; fetching fails if that matters.
	apt-get "${apt_options[@]}" update >"$work/update.log" 2>&1 || true
}

# A mirror can list a version before it has the files, so the next one listed is tried too.
fetch_source() {
	local version
	for version in $(apt-cache "${apt_options[@]}" showsrc --only-source "$1" |
		sed -n 's/^Version: //p' | sort -urV); do
		echo "Fetching $1 $version" >&2
		(cd "$work" && quietly apt-get "${apt_options[@]}" source --only-source "$1=$version") &&
			return
	done
	cat "$work/update.log" >&2
	echo "deps.sh: none of apt's sources delivered the source package $1" >&2
	return 1
}

static_library() {
	local name path
	for name in "$@"; do
		path=$(gcc "-print-file-name=lib$name.a")
		[[ -e $path ]] && realpath "$path" && return
	done
	echo "deps.sh: the distribution has no lib$1.a" >&2
	return 1
}

# cJSON tries "null", "false" and "true" at every value, and gcc would call strncmp() for each.
build_cjson() {
	mkdir -p "$prefix/include/cjson" "$prefix/lib"
	gcc -O3 --param builtin-string-cmp-inline-length=5 -fPIC -c -o "$work/cJSON.o" "$1/cJSON.c"
	ar rcs "$prefix/lib/libcjson.a" "$work/cJSON.o"
	cp "$1/cJSON.h" "$prefix/include/cjson/"
}

# c-ares resolves names without glibc's NSS modules, and the CA store is chosen at run time.
build_curl() {
	local feature options=(-DCMAKE_BUILD_TYPE=MinSizeRel -DCMAKE_POSITION_INDEPENDENT_CODE=ON
		-DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON -DENABLE_ARES=ON -DCURL_CA_BUNDLE=none
		-DCURL_CA_PATH=none)
	for feature in BUILD_{SHARED_LIBS,CURL_EXE,TESTING,EXAMPLES,LIBCURL_DOCS,MISC_DOCS} \
		ENABLE_{THREADED_RESOLVER,MANUAL,CURL_MANUAL,UNIX_SOCKETS} USE_{LIBIDN2,NGHTTP2} \
		CURL_{ZLIB,BROTLI,ZSTD} CURL_USE_{LIBPSL,LIBSSH2,GSSAPI}; do
		options+=("-D$feature=OFF")
	done
	for feature in ALTSVC COOKIES DOH HSTS NETRC NTLM OPENSSL_AUTO_LOAD_CONFIG; do
		options+=("-DCURL_DISABLE_$feature=ON")
	done
	quietly cmake -S "$1" -B "$work/build" "${options[@]}"
	MAKEFLAGS='' quietly cmake --build "$work/build" --parallel "$(nproc)"
	mkdir -p "$prefix/include/curl"
	cp "$1"/include/curl/*.h "$prefix/include/curl/"
	cp "$work"/build/lib/libcurl*.a "$prefix/lib/libcurl.a"
}

write_link_flags() {
	local name
	printf '"%s"\n' "$prefix/lib/libcurl.a" "$prefix/lib/libcjson.a"
	static_library cares cares_static
	for name in archive nettle zstd lzma bz2 z ssl crypto lz4 xxhash pcre2-8 csv unistring iberty deflate; do
		static_library "$name"
	done
	pkg-config --static --libs libcrypto
	echo -lm -pthread
}

# Only a change to these two recipes calls for building again.
built=$prefix/built-$(declare -f build_cjson build_curl | cksum | cut -d ' ' -f 1)
if [[ ! -e $built ]]; then
	echo "Building libcurl and cJSON from the distribution's source packages (once)" >&2
	read_source_indexes
	fetch_source curl
	fetch_source cjson
	build_cjson "$work"/cjson-*/
	build_curl "$work"/curl-*/
	touch "$built"
fi
# Another checkout may be linking with the old flags.
write_link_flags >"$prefix/link-flags.new"
mv "$prefix/link-flags.new" "$prefix/link-flags"
touch "$stamp"
