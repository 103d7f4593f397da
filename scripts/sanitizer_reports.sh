#!/usr/bin/env bash
# Usage: sanitizer_reports.sh FOLDER
# Fails if a sanitizer wrote anything there, and shows the first reports and a count of the rest.
set -euo pipefail

shown=3
mapfile -t reports < <(find "$1" -type f -size +0 | sort)
if ((${#reports[@]} == 0)); then
	echo "No sanitizer reports"
	exit 0
fi
head -v -n 40 "${reports[@]:0:shown}"
cat "${reports[@]}" | sed -n 's/^SUMMARY: //p' | sort | uniq -c | sort -rn
echo "FAILED: ${#reports[@]} files of sanitizer reports in $1"
exit 1
